# @package _global_
# The paper's study under each variant of an option or of a choice that we made where the paper is silent.
# A variant is named NAME_VARIANT, and stands in for the estimator or metric NAME. Those that share a
# VARIANT belong together.
name: sensitivity
scenario: {_target_: binormal, mu: [0, 1, 2], sigma: 1}
sizes: [10, 15, 30, 50, 100, 500]
replications: 1000
exhibits: sensitivity
estimators:
  - EE1
  - EE2
  - EE3
  - EE4
  - EE5
  - WRE
  - FE
  - SFE
  # The elementary estimators.
  - {_target_: EE, name: EE3_swapped, controls: step, cases: linear}
  - {_target_: EE, name: EE3_knots_at_scores, controls: linear, cases: step, knots: scores}
  - {_target_: EE, name: EE4_knots_at_scores, controls: linear, cases: linear, knots: scores}
  # Weighted regression.
  - {_target_: WRE, name: WRE_q_halved, q_factor: 0.75}
  - {_target_: WRE, name: WRE_q_doubled, q_factor: 3}
  - {_target_: WRE, name: WRE_q_rounded_down, rounding: down}
  - {_target_: WRE, name: WRE_q_rounded_up, rounding: up}
  - {_target_: WRE, name: WRE_cap_0.1, cap: 0.1}
  - {_target_: WRE, name: WRE_no_cap, cap: null}
  - {_target_: WRE, name: WRE_steps_3, steps: 3}
  # The functional estimators. Each SFE follows its FE, whose projection it reuses.
  - {_target_: FE, name: FE_base_EE2, base: EE2}
  - {_target_: SFE, name: SFE_base_EE2, base: EE2}
  - {_target_: FE, name: FE_points_40, points: 40}
  - {_target_: SFE, name: SFE_points_40, points: 40}
  - {_target_: FE, name: FE_points_50, points: 50}
  - {_target_: SFE, name: SFE_points_50, points: 50}
  - {_target_: FE, name: FE_alpha_0.01, alpha: 0.01}
  - {_target_: SFE, name: SFE_alpha_0.01, alpha: 0.01}
  - {_target_: FE, name: FE_alpha_0.2, alpha: 0.2}
  - {_target_: SFE, name: SFE_alpha_0.2, alpha: 0.2}
  - {_target_: FE, name: FE_cutoff_0.001, cutoff: 0.001}
  - {_target_: SFE, name: SFE_cutoff_0.001, cutoff: 0.001}
  - {_target_: FE, name: FE_cutoff_0.1, cutoff: 0.1}
  - {_target_: SFE, name: SFE_cutoff_0.1, cutoff: 0.1}
  - {_target_: FE, name: FE_nodes_100, nodes: 100}
  - {_target_: SFE, name: SFE_nodes_100, nodes: 100}
  - {_target_: FE, name: FE_nodes_1000, nodes: 1000}
  - {_target_: SFE, name: SFE_nodes_1000, nodes: 1000}
  - {_target_: FE, name: FE_unscaled_atoms, unit_norm: false}
  - {_target_: SFE, name: SFE_unscaled_atoms, unit_norm: false}
  - {_target_: FE, name: FE_not_monotone, monotone: false}
  - {_target_: SFE, name: SFE_not_monotone, monotone: false}
  - {_target_: SFE, name: SFE_tolerance_0.01, tolerance: 0.01}
  - {_target_: SFE, name: SFE_tolerance_0.2, tolerance: 0.2}
metrics:
  - levy
  - {_target_: levy, name: levy_intervals_50, intervals: 50}
  - {_target_: levy, name: levy_intervals_1000, intervals: 1000}
  - levy_exact
