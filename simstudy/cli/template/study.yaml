# Lists are crossed: 2 values of df × 2 sizes make 4 cells.
scenario:
  _target_: MODULE.HeavyTailed
  df: [3, 30]
sizes: [20, 100]
estimators:
  - MODULE.sample_mean
  - _target_: MODULE.trimmed_mean
    share: [0.1, 0.25]
replications: 1000
