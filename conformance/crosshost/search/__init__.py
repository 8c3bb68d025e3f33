"""Finding divergences that nobody wrote a case for, shrinking them, and telling them apart."""
