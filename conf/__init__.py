"""The built-in Hydra configs: studies, scenarios, estimators, metrics and back ends."""
