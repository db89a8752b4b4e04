_target_: simstudy.roc.functional.sfe
