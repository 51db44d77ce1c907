"""Forecasts of final scores, on simulated and on real classes."""
