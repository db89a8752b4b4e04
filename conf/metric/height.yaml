_target_: estimators.metrics.height
fpr: 0.1
