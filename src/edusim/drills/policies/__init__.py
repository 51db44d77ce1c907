"""Ways to choose the next item. They see only what a real system would."""
