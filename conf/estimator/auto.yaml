_target_: estimators.auto
