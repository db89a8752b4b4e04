_target_: estimators.sfe
