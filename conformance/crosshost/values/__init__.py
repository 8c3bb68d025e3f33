"""Values as every host sees them: the stored form, the canonical text, digests and paths."""
