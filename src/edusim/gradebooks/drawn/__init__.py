"""New students, drawn from a model of a real course."""
