# Weights on given rows, and weighted representatives. Name some parts to run only those:
#   Rscript weights.R scale peer
# It needs quadprog, MatchIt, ggplot2, WeightIt and osqp, and 0.2.0 for in_release().

source("common.R")
inside <- asNamespace("mmdquant")
kernels <- list(energy = kernel_energy(), gaussian = kernel_gaussian(1))
parts <- list()

# Diamonds with its factors. The target has 2,000 rows, drawn in proportion to the carats.
diamonds_shift <- function(rows) {
  set.seed(1)
  all <- as.data.frame(ggplot2::diamonds)
  drawn <- sample(nrow(all), 2000, prob = all$carat)
  list(x = all[-drawn, ][sample(nrow(all) - 2000, rows), ], target = all[drawn, ])
}

# E, and the share of it by which any other weights could be lower, from the gradient at all rows.
certificate <- function(x, target, w) {
  bound <- inside$bind_tables(list(x = x, target = target), kernel_energy())
  signed <- c(w, rep(-1 / nrow(target), nrow(target)))
  gradient <- inside$mean_embedding(bound, weights = signed)
  own <- gradient[seq_along(w)]
  squared <- sum(signed * gradient)
  c(E = squared * bound$mmd_scale, gap = 2 * (sum(w * own) - min(own)) / squared)
}

# quadprog has no bound on the norm, so a root search finds the ridge that gives `ess`.
parts$quadprog <- function() {
  x <- case_table("quakes")[1:150, ]
  target <- case_table("quakes")[datasets::quakes$mag > 4.7, ]
  cases <- expand.grid(
    cap = c(1, 0.015), ess = c(1, 100), kernel = names(kernels), stringsAsFactors = FALSE
  )
  for_each_case(cases[3:1], function(kernel, ess, cap) {
    k <- kernels[[kernel]]
    gram <- kernel_matrix(x, kernel = k)
    linear <- rowMeans(kernel_matrix(x, target, k))
    bounds <- cbind(1, diag(150), -diag(150))
    at_ridge <- function(log_ridge) {
      quadratic <- gram + 100 + diag(exp(log_ridge), 150)
      limits <- c(1, rep(c(0, -cap), each = 150))
      pmax(quadprog::solve.QP(quadratic, linear, bounds, limits, meq = 1)$solution, 0)
    }
    excess <- function(log_ridge) 1 / sum(at_ridge(log_ridge)^2) - ess
    root <- if (excess(-30) > 0) -30 else stats::uniroot(excess, c(-30, 9), tol = 1e-11)$root
    squared <- function(w) mmd(x, target, k, weights = w, scale = FALSE, squared = TRUE)
    own <- squared(mmd_weights(x, target, k, scale = FALSE, cap = cap, ess = ess))
    c(squared = own, excess = own / squared(at_ridge(root)) - 1)
  })
}

# The processor's seconds on one thread. It runs in an earlier release too.
weigh_once <- function(data) {
  control <- mmd_control(threads = 1)
  time <- system.time(w <- mmd_weights(data$x, data$target, control = control))
  list(seconds = sum(time[1:2]), weights = w)
}

parts$scale <- function() {
  for_each_case(data.frame(rows = c(5000, 20000, 50000)), function(rows) {
    data <- diamonds_shift(rows)
    megabytes <- added_megabytes(run <- weigh_once(data))
    w <- run$weights
    found <- certificate(data$x, data$target, w)
    best <- mmd_weights(data$x, data$target, control = mmd_control(tol = 1e-4 * found[["E"]]))
    c(
      seconds = run$seconds, megabytes = megabytes, positive = sum(w > 0), found,
      excess = found[["E"]] / certificate(data$x, data$target, best)[["E"]] - 1
    )
  })
}

# Normal columns, with a target that is shifted in up to three of them and a little narrower.
shifted_normal <- function(rows, columns, target) {
  set.seed(1)
  shift <- 0.4 * (seq_len(columns) <= 3)
  draw <- function(rows) matrix(stats::rnorm(rows * columns), rows)
  list(x = draw(rows), target = switch(target,
    "2,000 rows" = t(shift + t(0.9 * draw(2000))),
    "as many rows" = t(shift + t(0.9 * draw(rows))),
    "normal law" = target_normal(shift, diag(0.81, columns))
  ))
}

# The answer is the weighted mean of a curved function of the first column.
parts$release <- function() {
  cases <- data.frame(
    columns = c(2, 5, 10, 10, 50, 50),
    target = c("as many rows", "normal law", rep(c("2,000 rows", "as many rows"), 2))
  )
  for_each_case(cases, function(columns, target) {
    data <- shifted_normal(2e4, columns, target)
    own <- weigh_once(data)
    peer <- in_release(weigh_once, data)
    figures <- function(w) {
      energy <- mmd(data$x, data$target, weights = w, squared = TRUE, exact = TRUE)
      c(E = energy, answer = sum(w * sin(2 * data$x[, 1])))
    }
    large <- shifted_normal(2e5, columns, target)
    megabytes <- added_megabytes(seconds <- weigh_once(large)$seconds)
    c(
      seconds = own$seconds, release_seconds = peer$seconds,
      change = figures(own$weights) / figures(peer$weights) - 1,
      large_seconds = seconds, large_megabytes = megabytes
    )
  })
}

# Both solve one problem: the same coordinates, and WeightIt's own ridge and least weight are tiny.
parts$peer <- function() {
  data <- diamonds_shift(3000)
  both <- stats::model.matrix(~ . - 1, rbind(data$x, data$target))
  colnames(both) <- make.names(colnames(both))
  treated <- rep(0:1, c(3000, 2000))
  both <- scale(both, scale = apply(both[treated == 1, ], 2, stats::sd))
  x <- both[treated == 0, ]
  target <- both[treated == 1, ]
  loadNamespace("WeightIt")
  runs <- list(
    mmdquant = timed(mmd_weights(x, target)),
    WeightIt = timed(WeightIt::weightit(
      treated ~ ., data.frame(treated, both),
      method = "energy", estimand = "ATT", dist.mat = "euclidean"
    )$weights[treated == 0])
  )
  for_each_case(data.frame(tool = names(runs)), function(tool) {
    c(seconds = runs[[tool]]$seconds, certificate(x, target, proportions(runs[[tool]]$value)))
  })
}

parts$lalonde <- function() {
  data <- MatchIt::lalonde
  x <- data[data$treat == 0, 2:8]
  target <- data[data$treat == 1, 2:8]
  score <- stats::fitted(stats::glm(treat ~ ., stats::binomial, data[1:8]))
  inverse <- proportions((score / (1 - score))[data$treat == 0])
  ess <- 1 / sum(inverse^2)
  weights <- list(
    equal = rep(1 / nrow(x), nrow(x)), "inverse probability" = inverse,
    energy = mmd_weights(x, target), "energy, ess" = mmd_weights(x, target, ess = ess),
    "Gaussian of bandwidth 10, ess" = mmd_weights(x, target, kernel_gaussian(10), ess = ess)
  )
  for_each_case(data.frame(method = names(weights)), function(method) {
    w <- weights[[method]]
    balance <- mmd_balance(x, target, weights = w)
    c(
      ess = 1 / sum(w^2), E = mmd(x, target, weights = w, squared = TRUE),
      ks = max(balance$ks), smd = max(abs(balance$smd))
    )
  })
}

stage_figures <- function(run) {
  stages <- run$value$stages
  at <- match(c("weights", "reweigh"), stages$stage)
  c(
    equal = stages$mmd[min(at, na.rm = TRUE) - 1], weights = stages$mmd[at[1]],
    reweigh = stages$mmd[at[2]], seconds = run$seconds
  )
}

# The other start is the n heaviest rows at the lambda1 that leaves about n.
parts$stages <- function() {
  cases <- data.frame(
    case = c("mix2", rep("quakes", 4)), n = c(32, 20, 100, 20, 100),
    kernel = rep(names(kernels), 3:2)
  )
  for_each_case(cases, function(case, n, kernel) {
    x <- case_table(case)
    k <- kernels[[kernel]]
    median_of_seeds(function() {
      run <- timed(mmd_quantize(x, n, k, equal_weights = FALSE))
      rows <- order(-mmd_solve(x, size = n, kernel = k, solver = "newton")$weights)[seq_len(n)]
      start <- list(indices = rows)
      bound <- inside$bind_tables(list(x = x), k)
      found <- inside$weigh_rows(bound, inside$row_target(), start, NULL, 1, 0)
      c(
        stage_figures(run),
        path_weights = mmd(x[rows, ], x, k, weights = mmd_weights(x[rows, ], x, k)),
        path_reweigh = mmd(x[found$indices, ], x, k, weights = found$weights)
      )
    })
  })
}

parts$large <- function() {
  cases <- data.frame(
    rows = c(1e5, 1e5, 1e6, 1e6, 1e6), columns = c(3, 3, 5, 5, 2), n = c(1e3, 1e3, 100, 5e3, 5e4),
    kernel = c("energy", "gaussian", "gaussian", "energy", "energy")
  )
  for_each_case(cases, function(rows, columns, n, kernel) {
    x <- normal_table(rows, columns)
    k <- if (kernel == "energy") kernel_energy() else kernel_gaussian()
    stage_figures(timed(mmd_quantize(x, n, k, equal_weights = FALSE)))
  })
}

wanted <- commandArgs(trailingOnly = TRUE)
for (name in if (length(wanted) > 0L) wanted else names(parts)) {
  save_table(parts[[name]](), paste0("weights-", name))
}
