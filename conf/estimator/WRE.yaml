_target_: estimators.wre
