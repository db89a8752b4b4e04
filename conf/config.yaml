# The engine's keys and their defaults. A study sets what it needs on top of these.
defaults:
  - backend: joblib
  - _self_
  - study: null

name: study
output: null
seed: 0
replications: 1000
scenario: null
sizes: null
estimators: null
metrics: null
precision: null
max_replications: 100000
level: 0.95
null_value: 0
reference: null
jobs: null
report: true
exhibits: null
