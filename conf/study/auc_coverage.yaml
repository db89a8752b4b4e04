# @package _global_
# Coverage and width of the AUC's confidence intervals, at small sizes and high AUC.
name: auc_coverage
scenario: {_target_: binormal, true_auc: [0.7, 0.8, 0.9, 0.95, 0.99]}
sizes: [10, 20, 50, 100]
estimators:
  - delong
  - delong_logit
  - bootstrap
  # As textbooks have them: separated groups give a single point, which misses.
  - {name: delong_plain, _target_: delong, widen: false}
  - {name: delong_logit_plain, _target_: delong_logit, widen: false}
  - {name: bootstrap_plain, _target_: bootstrap, widen: false}
replications: 5000
