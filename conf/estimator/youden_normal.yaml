_target_: estimators.youden_normal
