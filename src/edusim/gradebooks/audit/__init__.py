"""Testing methods on the students of a real course."""
