_target_: simstudy.scenarios.mixtures.Contaminated
