"""Running a study: what is missing, who computes it, and what is published at the end."""
