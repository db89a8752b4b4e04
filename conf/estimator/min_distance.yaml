_target_: estimators.min_distance
