# Joint partitions, their time on a large table, and probability samples beside the local cube
# method. Give "joint", "large" or "samples" as an argument to run only that.
source("common.R")
wanted <- function(name) length(commandArgs(TRUE)) == 0L || name %in% commandArgs(TRUE)

part_table <- function(case) {
  switch(case,
    boston = scale(data.matrix(get(utils::data("BostonHousing", package = "mlbench")))[1:500, ]),
    "satellite, 1,000" = {
      set.seed(1)
      scale(case_table("satellite")[sample(6435, 1000), ])
    },
    "gauss10, 1,000" = normal_table(1000, 10),
    case_table(case)
  )
}

joint_cases <- data.frame(
  case = c("quakes", "quakes", "boston", "boston", "satellite, 1,000", "mix2", "gauss10", "gauss2"),
  parts = c(5, 20, 5, 20, 5, 10, 10, 10)
)
if (wanted("joint")) {
  save_table(for_each_case(joint_cases, function(case, parts) {
    x <- part_table(case)
    energy <- energy_against(x)
    c(rows = nrow(x), median_of_seeds(function() {
      run <- timed(mmd_partition(x, parts, random = FALSE))
      own <- vapply(split(seq_len(nrow(x)), run$value$part), energy, 0)
      c(
        E_over_random = mean(own / run$value$mmd_random^2), worst_over_best = max(own) / min(own),
        E_over_subset = mean(own) / energy(mmd_quantize(x, nrow(x) %/% parts)$indices),
        seconds = run$seconds
      )
    }))
  }), "partitions")
}

if (wanted("large")) {
  x <- as.data.frame(normal_table(1e6, 10))
  calls <- list(
    "mmd_quantize(x, 1e5)" = function() mmd_quantize(x, 1e5)$mmd^2,
    "mmd_partition(x, 10)" = function() mean(mmd_partition(x, 10)$mmd^2),
    "mmd_vfold(x, 10)" = function() nrow(mmd_vfold(x, 10)) * NA
  )
  save_table(for_each_case(data.frame(call = names(calls)), function(call) {
    run <- timed(calls[[call]]())
    c(E = run$value, seconds = run$seconds)
  }), "partitions-large")
}

# With unequal probabilities, E is that of the rows weighted by their inverses.
sample_cases <- expand.grid(
  n = c(20, 70, 200), unequal = c(FALSE, TRUE), case = c("mix2", "quakes", "gauss10, 1,000"),
  stringsAsFactors = FALSE
)[3:1]
if (wanted("samples")) {
  save_table(for_each_case(sample_cases, function(case, n, unequal) {
    x <- part_table(case)
    size <- if (unequal) 1 + 4 * rank(x[, 1]) / nrow(x) else rep(1, nrow(x))
    prob <- n * proportions(size)
    distances <- as.matrix(stats::dist(x))
    to_all <- colMeans(distances)
    energy <- function(rows) {
      weights <- proportions(1 / prob[rows])
      sum(weights * (2 * to_all[rows] - distances[rows, rows] %*% weights)) - mean(to_all)
    }
    mean_of <- function(count, draw) {
      runs <- repeated(count, draw)
      c(E = mean(vapply(runs$values, energy, 0)), seconds = runs$seconds)
    }
    own <- mean_of(20, function() mmd_sample(x, n, prob = size)$indices)
    lcube <- mean_of(50, function() BalancedSampling::lcube(prob, x, cbind(prob, x)))
    c(own = own, lcube = lcube, ratio = own / lcube)
  }), "samples")
}
