# SimDesign's answer to the first problem in solving.py, with its defaults.
# Prints the root, the replications and the CPU seconds for the seed given.
suppressMessages(library(SimDesign))
set.seed(as.integer(commandArgs(trailingOnly = TRUE)[1]))
replications <- 0

generate <- function(condition, fixed_objects) {
  replications <<- replications + 1
  list(x = rnorm(condition$n), y = rnorm(condition$n, 0.3))
}
analyse <- function(condition, dat, fixed_objects) {
  c(p = t.test(dat$x, dat$y, var.equal = TRUE)$p.value)
}
summarise <- function(condition, results, fixed_objects) {
  c(power = unname(EDR(results, alpha = 0.05)))
}

time <- system.time(
  solved <- SimSolve(
    design = createDesign(n = NA), b = 0.8, interval = c(10, 1000),
    generate = generate, analyse = analyse, summarise = summarise, verbose = FALSE
  )
)
cat(solved$n, replications, time[["user.self"]] + time[["sys.self"]], "\n")
