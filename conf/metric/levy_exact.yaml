_target_: estimators.metrics.levy_exact
