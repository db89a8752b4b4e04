"""What is particular to ROC curves and regression. The engine imports none of it."""
