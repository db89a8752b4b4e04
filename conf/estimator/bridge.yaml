_target_: estimators.regression.independence.bridge
