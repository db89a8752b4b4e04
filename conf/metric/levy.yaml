_target_: estimators.metrics.levy
