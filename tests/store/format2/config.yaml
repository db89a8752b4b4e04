name: format2
scenario:
- {_target_: binormal, true_auc: 0.9}
- {_target_: gamma, true_auc: 0.9}
sizes:
- 10
- [10, 20]
estimators: [EE1, WRE, delong]
metrics: [levy, auc]
seed: 0
replications: 12
precision: null
max_replications: 100000
level: 0.95
null_value: 0.0
reference: null
exhibits: null
