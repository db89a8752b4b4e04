_target_: estimators.ee5
