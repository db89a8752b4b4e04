_target_: estimators.cutoff_normal
