"""Symbolic regression: a search for short formulas."""
