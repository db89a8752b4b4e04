_target_: simstudy.scenarios.rounded.Rounded
