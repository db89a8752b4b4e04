_target_: estimators.delong_adjusted
