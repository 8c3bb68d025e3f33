"""Design studies: measures of the four systems, read from traces that any host can supply."""
