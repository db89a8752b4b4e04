_target_: estimators.ee2
