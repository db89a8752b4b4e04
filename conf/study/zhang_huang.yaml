# @package _global_
# Table 2 of Zhang and Huang (2012): probit least squares over the whole curve and over low rates.
name: zhang_huang
# Their a = 1.2 and b = 0.45, as mu = a/b and sigma = 1/b.
scenario: {_target_: binormal, mu: 2.6666666666666665, sigma: 2.2222222222222223}
sizes: [100]
estimators:
  - {name: whole_range, _target_: probit_ls, fpr_range: [0.0001, 0.9999]}
  - {name: low_range, _target_: probit_ls, fpr_range: [0.0001, 0.2]}
metrics:
  - {_target_: height, fpr: [0.1, 0.2, 0.4, 0.7]}
  - auc
  - {_target_: partial_area, fpr: [0.2]}
replications: 10000
exhibits: zhang_huang
