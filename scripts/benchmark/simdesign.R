# The paper's 18 cells with EE1 and EE2, by SimDesign and pROC.
# Usage: Rscript simdesign.R REPLICATIONS. Prints its seconds, then each cell's mean distances.
suppressPackageStartupMessages({
  library(SimDesign)
  library(pROC)
})

grid <- (0.1 + 0.9 * (0:200) / 200)^2.5
probits <- qnorm(grid)

levy <- function(heights, truth) {
  u <- cummax(c(0, grid + heights))
  v <- approx(u, c(0, heights - grid), grid + truth, ties = "ordered", rule = 2)$y
  max(abs(v - (truth - grid))) / sqrt(2)
}

generate <- function(condition, fixed_objects) {
  list(x = rnorm(condition$n), y = rnorm(condition$n, condition$mu))
}

analyse <- function(condition, dat, fixed_objects) {
  truth <- pnorm(condition$mu + probits)
  normal <- pnorm((mean(dat$y) - mean(dat$x) + sd(dat$x) * probits) / sd(dat$y))
  curve <- roc(controls = dat$x, cases = dat$y, direction = "<", quiet = TRUE, auc = FALSE)
  step <- rev(curve$sensitivities)[findInterval(grid + 1e-12, 1 - rev(curve$specificities))]
  c(EE1 = levy(normal, truth), EE2 = levy(step, truth))
}

summarise <- function(condition, results, fixed_objects) colMeans(results)

design <- createDesign(n = c(10, 15, 30, 50, 100, 500), mu = 0:2)
seconds <- system.time(
  means <- runSimulation(
    design, as.integer(commandArgs(TRUE)), generate, analyse, summarise,
    seed = seq_len(nrow(design)), save = FALSE, verbose = FALSE, progress = FALSE
  )
)[["elapsed"]]
cat(seconds, t(as.matrix(means[c("EE1", "EE2")])), "\n")
