# The twelve conclusions of the estimator study. Each test is our reading of its prose.
- claim: EE1 is close to EE5
  test: means, and SDs, within 10% in every cell
  where: &design {scenario: binormal, sigma: 1, mu: [0, 1, 2], sizes: [10, 15, 30, 50, 100, 500]}
  metric: levy
  measure: [mean, sd]
  estimator: EE1
  over: EE5
  above: 0.9
  below: 1.1

- claim: EE2–EE4 have the largest mean distance
  test: each above all the other five, in every cell
  where: *design
  metric: levy
  measure: mean
  estimator: [EE2, EE3, EE4]
  over: [EE1, EE5, WRE, FE, SFE]
  above: 1

- claim: The piecewise-linear estimate beats the sample one
  test: EE4 below EE2 in every cell
  where: *design
  metric: levy
  measure: mean
  estimator: EE4
  over: EE2
  below: 1

- claim: Functional modelling improves on the piecewise-linear estimate
  test: FE and SFE below EE4 in every cell
  where: *design
  metric: levy
  measure: mean
  estimator: [FE, SFE]
  over: EE4
  below: 1

- claim: FE and SFE are like WRE or slightly worse
  test: means at most 35% above WRE's in every cell
  where: *design
  metric: levy
  measure: mean
  estimator: [FE, SFE]
  over: WRE
  below: 1.35

- claim: WRE has a considerable SD
  test: above EE1's in every cell with n ≤ 100
  where: {<<: *design, sizes: [10, 15, 30, 50, 100]}
  metric: levy
  measure: sd
  estimator: WRE
  over: EE1
  above: 1

- claim: WRE fails in 30% of runs at n = 15, μ = 2
  test: a rate of 21–39%. Our reading of WRE was chosen to come near it, so this is no independent check
  where: {<<: *design, mu: 2, sizes: 15}
  measure: failure_rate
  estimator: WRE
  above: 0.21
  below: 0.39

- claim: WRE fails less with smaller μ and larger n
  test: less at μ = 0 than at μ = 2 for n ≤ 30, and less at n = 50 than at n = 10 for μ = 2
  measure: failure_rate
  estimator: WRE
  above: 0
  checks:
    - where: {<<: *design, mu: 2, sizes: [10, 15, 30]}
      minus_at: {mu: 0}
    - where: {<<: *design, mu: 2, sizes: 10}
      minus_at: {sizes: 50}

- claim: The functional method rarely fails
  test: FE and SFE at most 2% in every cell
  where: *design
  measure: failure_rate
  estimator: [FE, SFE]
  below: 0.02

- claim: With large samples and μ = 2, the elementary estimator beats WRE
  test: EE1 below WRE for μ = 2 and n ≥ 100
  where: {<<: *design, mu: 2, sizes: [100, 500]}
  metric: levy
  measure: mean
  estimator: EE1
  over: WRE
  below: 1

- claim: With small samples and small μ, WRE is preferable
  test: WRE below EE1 for μ = 0 and n ≤ 30
  where: {<<: *design, mu: 0, sizes: [10, 15, 30]}
  metric: levy
  measure: mean
  estimator: WRE
  over: EE1
  below: 1

- claim: FE and SFE have very small SDs
  test: below every other estimator's in every cell
  where: *design
  metric: levy
  measure: sd
  estimator: [FE, SFE]
  over: [EE1, EE2, EE3, EE4, EE5, WRE]
  below: 1
