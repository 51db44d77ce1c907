"""What serves every task: one function for each command, and what it returns."""
