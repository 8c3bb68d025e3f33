"""Finding the port's line at which a failing case goes wrong."""
