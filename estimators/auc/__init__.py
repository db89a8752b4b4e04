"""The empirical AUC with a confidence interval."""
