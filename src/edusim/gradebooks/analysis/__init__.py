"""From a cohort to a plain record of what the estimators found."""
