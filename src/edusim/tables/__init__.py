"""Users' files into columns. Nothing here knows what a column means."""
