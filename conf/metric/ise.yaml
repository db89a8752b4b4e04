_target_: estimators.metrics.ise
