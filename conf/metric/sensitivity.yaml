_target_: estimators.metrics.sensitivity
