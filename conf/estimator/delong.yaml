_target_: estimators.delong
