"""Calling estimators, and turning whatever they return or raise into estimates and reasons."""
