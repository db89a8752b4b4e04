_target_: estimators.ee1
