_target_: estimators.fe
