_target_: estimators.ee
controls: linear
cases: linear
