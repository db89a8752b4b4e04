_target_: simstudy.roc.functional.fe
