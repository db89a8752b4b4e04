name: format1_estimands
scenario:
- mine.Shifted
sizes:
- 5
estimators:
- mine.both
metrics:
- mine.gap
seed: 0
replications: 12
precision: null
max_replications: 100000
level: 0.95
null_value: 0.0
reference: null
exhibits: null
