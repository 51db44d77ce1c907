"""A real course: reading it, analysing it, and saying what was found."""
