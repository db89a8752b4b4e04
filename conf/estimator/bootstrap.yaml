_target_: estimators.bootstrap
