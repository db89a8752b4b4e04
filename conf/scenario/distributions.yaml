_target_: simstudy.scenarios.distributions.Distributions
