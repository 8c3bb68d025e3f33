"""What a case gives the reference besides its arguments: a clock, chance and stubs."""
