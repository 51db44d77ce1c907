"""Find the parameters at which a measure is least or greatest."""
