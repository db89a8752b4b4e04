_target_: estimators.boxcox
