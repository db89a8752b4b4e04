"""Applying metrics to estimates, and gathering the numbers that are stored."""
