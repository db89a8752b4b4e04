# The names that tables and plots print for what is built in. A study's `labels` come before these.
# They are written as they stand in the middle of a sentence.
metric:
  auc: AUC
  height: true positive rate
  ise: integrated squared error
  levy: Lévy distance
  levy_exact: exact Lévy distance
  partial_area: partial AUC
  supremum: supremum distance
  youden_cutoff: Youden cut-off
  youden_index: Youden index
scenario:
  binormal: Binormal
  contaminated: Contaminated
  dependence: Dependence
  distributions: Distributions
  gamma: Gamma
  lognormal: Lognormal
  paired_binormal: Paired binormal
  rounded: Rounded
  student_t: Student's t
  two_mode: Two-mode
estimator:
  auto: Auto
  band: Band
  bayes_bootstrap: Bayesian bootstrap
  bootstrap: Bootstrap
  boxcox: Box–Cox
  bridge: Bridge
  cutoff_empirical: Empirical cut-off
  cutoff_kernel: Kernel cut-off
  cutoff_normal: Normal cut-off
  delong: DeLong
  delong_adjusted: Adjusted DeLong
  delong_logit: Logit DeLong
  delong_paired: Paired DeLong
  kernel: Kernel
  min_distance: Minimum distance
  probit_ls: Probit LS
  rank_ml: Rank ML
  sensitivity_interval: Sensitivity interval
  spearman: Spearman
  youden_empirical: Empirical Youden
  youden_kernel: Kernel Youden
  youden_normal: Normal Youden
# The built-in scenarios' parameters and their values, and the options of estimators and metrics.
parameter:
  auc1: AUC₁
  auc2: AUC₂
  case_shape: case shape
  control_shape: control shape
  fpr: FPR
  mu: μ
  rho: ρ
  sigma: σ
  true_auc: true AUC
  feature=five_level: five-level
  shape=u_shaped: U-shaped
