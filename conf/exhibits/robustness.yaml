_target_: simstudy.roc.exhibits.robustness
