_target_: simstudy.scenarios.families.StudentT
