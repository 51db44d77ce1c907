"""The expressions in which worlds, estimands and regressions are written."""
