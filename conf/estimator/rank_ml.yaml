_target_: estimators.rank_ml
