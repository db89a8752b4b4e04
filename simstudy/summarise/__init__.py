"""Performance measures with their Monte Carlo errors, paired comparisons and rankings."""
