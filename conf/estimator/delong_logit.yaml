_target_: estimators.delong_logit
