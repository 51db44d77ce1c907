"""A world that is written down as equations, with its truth derived from them."""
