_target_: simstudy.scenarios.families.Lognormal
