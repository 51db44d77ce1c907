"""Scenarios that teach one causal pitfall each."""
