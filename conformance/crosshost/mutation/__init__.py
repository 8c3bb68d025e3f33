"""Altering a copy of the reference until it acts as the port does."""
