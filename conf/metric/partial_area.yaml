_target_: estimators.metrics.partial_area
fpr: 0.2
