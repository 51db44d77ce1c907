"""An analysis in sentences. Nothing here computes a result."""
