"""The sources of edits."""
