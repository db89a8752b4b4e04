_target_: estimators.ee3
