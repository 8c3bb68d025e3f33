"""Hosts turn cases into traces, each in a process of its own."""
