_target_: estimators.metrics.supremum
