_target_: estimators.youden_kernel
