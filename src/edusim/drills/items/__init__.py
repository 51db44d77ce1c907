"""Items, their skills, and the chance of a right answer."""
