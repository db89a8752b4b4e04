_target_: simstudy.scenarios.families.Gamma
