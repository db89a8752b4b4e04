# @package _global_
# All fifteen curve estimators on normal, skewed, heavy-tailed, contaminated, two-mode and tied scores.
name: robustness
scenario:
  - {_target_: binormal, true_auc: [0.75, 0.9]}
  - {_target_: lognormal, true_auc: [0.75, 0.9]}
  - {_target_: gamma, true_auc: [0.75, 0.9]}
  - {_target_: student_t, true_auc: [0.75, 0.9]}
  - {_target_: contaminated, true_auc: [0.75, 0.9]}
  - {_target_: two_mode, true_auc: [0.75, 0.9]}
  - {_target_: rounded, true_auc: [0.75, 0.9]}
sizes: [20, 50, 200]
estimators:
  [EE1, EE2, EE3, EE4, EE5, WRE, FE, SFE, kernel, boxcox, probit_ls, min_distance, rank_ml, bayes_bootstrap,
   auto]
metrics: [levy_exact, ise, auc]
replications: 2000
exhibits: robustness
