_target_: estimators.cutoff_kernel
