"""`simstudy fit`: ROC curves, cut-offs and tests from one sample of controls and cases."""
