_target_: simstudy.scenarios.binormal.Binormal
