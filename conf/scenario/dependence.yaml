_target_: simstudy.scenarios.dependence.Dependence
