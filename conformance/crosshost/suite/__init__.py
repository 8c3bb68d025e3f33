"""What the user wrote: the config, the spec and the cases, each checked as it is read."""
