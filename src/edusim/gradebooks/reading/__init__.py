"""From a gradebook to a cohort."""
