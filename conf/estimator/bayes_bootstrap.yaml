_target_: estimators.bayes_bootstrap
