"""Applying metrics to estimates, as they are fitted or from their stored numbers."""
