"""`simstudy screen`: which features carry information on a target."""
