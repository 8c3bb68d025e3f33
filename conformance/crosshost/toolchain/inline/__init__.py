"""Turning a page and all that it refers to into one HTML text."""
