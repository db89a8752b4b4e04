_target_: estimators.cutoff_empirical
