"""Streaming cases to hosts, comparing their traces, and gathering the failures."""
