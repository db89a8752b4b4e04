_target_: simstudy.roc.exhibits.sensitivity
