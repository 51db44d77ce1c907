"""The loop in which a class meets a policy."""
