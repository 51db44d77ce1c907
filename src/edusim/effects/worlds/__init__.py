"""Simulated classes, each with its truth."""
