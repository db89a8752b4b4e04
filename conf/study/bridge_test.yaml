# @package _global_
# Size and power of the bridge test beside Spearman's, with continuous and tied features
name: bridge_test
scenario:
  _target_: dependence
  shape: [none, monotone, u_shaped]
  feature: [continuous, five_level, binary]
sizes: [20, 30, 50, 100, 200]
estimators: [bridge, spearman]
replications: 10000
