_target_: estimators.metrics.auc
