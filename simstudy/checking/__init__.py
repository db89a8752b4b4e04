"""Trying an estimator on ordinary and awkward samples before trusting it with a study."""
