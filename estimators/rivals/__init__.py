"""The field's standard ROC curve estimators, as rivals to the paper's eight."""
