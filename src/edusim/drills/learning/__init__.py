"""Rival models of learning and of memory."""
