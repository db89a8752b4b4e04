# @package _global_
# The published comparison of eight ROC curve estimators by Levy distance.
name: paper
scenario: {_target_: binormal, mu: [0, 1, 2], sigma: 1}
sizes: [10, 15, 30, 50, 100, 500]
estimators: [EE1, EE2, EE3, EE4, EE5, WRE, FE, SFE]
replications: 1000  # The paper used 100, too few to decide most of its conclusions.
exhibits: paper
