_target_: estimators.regression.independence.spearman
