_target_: estimators.probit_ls
