"""Calling estimators, and turning whatever they return or raise into columns of numbers and reasons."""
