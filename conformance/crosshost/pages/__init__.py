"""Checking a suite's page: its cases run through the page's own code, and are played through its controls."""
