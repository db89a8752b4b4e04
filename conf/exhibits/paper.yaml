_target_: simstudy.roc.exhibits.paper
