"""crosshost's speed against the plain ways of doing its job, and against the limit. Run by `make bench`."""
