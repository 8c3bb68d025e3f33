"""The terminal, JSON, JUnit and HTML: each draws the same Report."""
