_target_: estimators.metrics.youden_index
