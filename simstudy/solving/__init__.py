"""Finding the sample size, or the value of a parameter, at which a measure reaches a target."""
