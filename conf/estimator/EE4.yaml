_target_: estimators.ee4
