"""Deciding, by observation, which stored work may serve again."""
