_target_: estimators.youden_empirical
