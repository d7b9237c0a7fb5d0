# Smooth kernels on ten round clusters in the plane: the mean MMD should keep falling as n grows.
source("common.R")

cluster_table <- function(seed) {
  set.seed(seed)
  centres <- matrix(stats::runif(20, -10, 10), 10)
  centres[rep_len(1:10, 1024), ] + stats::rnorm(2048)
}

tables <- lapply(1:20, cluster_table)
bandwidths <- vapply(tables, function(x) sqrt(stats::median(stats::dist(x)^2) / 2), 0)
kernels <- list(
  Gaussian = kernel_gaussian, IMQ = kernel_imq,
  "Matern 5/2" = function(bandwidth) kernel_matern(bandwidth, nu = 2.5)
)
settings <- list(greedy = list(method = "greedy"), default = list(), effort_10 = list(effort = 10))

cases <- expand.grid(n = c(25, 50, 100, 200), kernel = names(kernels), stringsAsFactors = FALSE)
save_table(name = "smooth", for_each_case(cases[2:1], function(kernel, n) {
  unlist(lapply(settings, function(setting) {
    set.seed(1)
    run <- timed(mapply(tables, bandwidths, FUN = function(x, bandwidth) {
      do.call(mmd_quantize, c(list(x, n, kernels[[kernel]](bandwidth), scale = FALSE), setting))$mmd
    }))
    c(mmd = mean(run$value), seconds = run$seconds / length(tables))
  }))
}))
