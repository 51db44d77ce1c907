"""What a drill adds to a report."""
