"""The effect of a treatment: worlds that know it, and estimators that look for it."""
