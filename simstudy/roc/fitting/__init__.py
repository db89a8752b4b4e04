"""`simstudy fit`: every ROC estimator on one sample of controls and cases."""
