"""Real answer logs: reading them, and fitting learners to them."""
