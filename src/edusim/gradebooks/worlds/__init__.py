"""Real courses and trials as worlds."""
