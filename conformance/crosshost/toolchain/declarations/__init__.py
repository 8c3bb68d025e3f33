"""What a port declares: its exports, and their types as far as its source spells them out. Nothing is run."""
