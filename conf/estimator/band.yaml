_target_: estimators.band
