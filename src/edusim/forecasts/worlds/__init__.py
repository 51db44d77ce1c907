"""Simulated semesters."""
