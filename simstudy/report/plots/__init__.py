"""The plots that `simstudy.plots` offers, and the parts that they are built from."""
