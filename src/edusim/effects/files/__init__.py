"""Tables of estimates that were made elsewhere."""
