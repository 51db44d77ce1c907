"""Partial pooling, and the command that pools a table of estimates."""
