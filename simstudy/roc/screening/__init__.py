"""`simstudy screen`: which features carry information on a continuous target."""
