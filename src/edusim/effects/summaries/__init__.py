"""Scoring results that were simulated elsewhere."""
