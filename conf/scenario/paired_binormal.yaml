_target_: simstudy.scenarios.paired.PairedBinormal
