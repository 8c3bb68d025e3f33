"""Show that a Python reference and its TypeScript port agree, step by step."""
