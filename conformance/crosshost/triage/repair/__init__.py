"""Finding and confirming an edit of the port that mends a fault."""
