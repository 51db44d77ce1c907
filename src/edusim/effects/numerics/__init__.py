"""The sums that estimators share."""
