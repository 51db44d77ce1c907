"""From cells to rows, on this machine or on others."""
