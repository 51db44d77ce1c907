"""Estimators of an effect, one family in each file."""
