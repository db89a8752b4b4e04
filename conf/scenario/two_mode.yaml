_target_: simstudy.scenarios.mixtures.TwoMode
