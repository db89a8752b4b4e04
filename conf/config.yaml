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
design: null
exclude: null
estimators: null
metrics: null
measures: null
claims: null
precision: null
max_replications: 100000
level: 0.95
alpha: null
null_value: 0
null_when: null
reference: null
jobs: null
timeout: null
shard: null
reuse: null
report: true
labels: null
aims: null
exhibits: null
curves: simstudy.roc.curves
