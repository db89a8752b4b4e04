_target_: estimators.delong_paired
