"""Rows and values that could be read in two ways."""
