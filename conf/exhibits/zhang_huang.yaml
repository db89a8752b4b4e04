_target_: simstudy.roc.exhibits.zhang_huang
