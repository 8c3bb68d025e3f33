"""A pydantic model as the reference of a Standard Schema: its rules, the inputs that test them, and its output."""
