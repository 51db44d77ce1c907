"""From the bytes of a file to rows under a header."""
