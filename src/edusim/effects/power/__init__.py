"""How many students, or how large an effect, a test needs."""
