_target_: estimators.kernel
