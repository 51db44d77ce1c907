"""Figures of estimates and their intervals."""
