test_that("the weights match quadprog", {
  skip_if_not_installed("quadprog")
  set.seed(1)
  target <- three_clusters(200)
  mass <- prop.table(rexp(200))
  for (bandwidth in list(NULL, 1)) {
    kernel <- if (is.null(bandwidth)) kernel_energy() else kernel_gaussian(bandwidth)
    for (lambda2 in c(0, 1e-3)) {
      rows <- seq_len(if (lambda2 > 0) 10 else 50)
      x <- matrix(rnorm(2 * length(rows), sd = 1.5), ncol = 2)
      gram <- solver_gram(rbind(x, target), bandwidth)
      truth <- quadprog_weights(gram[rows, rows], gram[rows, -rows] %*% mass, lambda2)
      w <- mmd_weights(x, target, kernel, lambda2 = lambda2, target_weights = mass, scale = FALSE)
      expect_feasible(w)
      expect_lt(max(abs(w - truth)), 1e-7)
    }
  }
})

test_that("lambda2 leaves ever fewer levels", {
  levels <- vapply(c(0, 3e-3, 1), function(lambda2) {
    length(unique(mmd_weights(faithful[1:30, ], faithful, lambda2 = lambda2)))
  }, 0L)
  expect_gt(levels[1], 25)
  expect_true(levels[2] %in% 2:8)
  expect_equal(levels[3], 1)
})

test_that("repeated rows share a weight, and a target's own values get their frequencies", {
  expect_equal(mmd_weights(c(1, 2, 5), c(1, 1, 1, 2, 5, 5)), c(3, 1, 2) / 6)
  w <- mmd_weights(c(1, 1, 5), c(1, 1, 1, 5))
  expect_equal(w, c(3, 3, 2) / 8)
  expect_equal(mmd_weights(3, 1:9), 1)
})

test_that("tables, distances and functions give the same weights", {
  x <- scale(as.matrix(iris[1:4]))
  rows <- c(1, 20, 60, 90, 110, 140)
  w <- mmd_weights(iris[rows, 1:4], iris[1:4])
  expect_equal(mmd_weights(rows, dist(x)), w)
  expect_equal(mmd_weights(x[rows, ], x, kernel_function(kernel_matrix)), w)
})

test_that("bad arguments are refused, and an early stop is reported", {
  expect_error(mmd_weights(1:3), "target", class = "mmdquant_error")
  expect_error(mmd_weights(1:3, 1:9, lambda2 = -1), "lambda2", class = "mmdquant_error")
  control <- mmd_control(max_iter = 1)
  expect_message(mmd_weights(cars, cars + 1, ess = 49, control = control), "max_iter")
  refused <- function(text, ...) {
    expect_error(mmd_weights(1:3, 1:9, ...), text, class = "mmdquant_error")
  }
  refused("ess", ess = 4)
  refused("share", ess = 0.5)
  refused("ess", ess = NA)
  refused("cap", cap = 0.3)
  refused("lambda2", ess = 2, lambda2 = 1)
  expect_error(
    mmd_weights(1:3, target_normal(0, 1), target_weights = 1), "target_weights",
    class = "mmdquant_error"
  )
})

test_that("cap and ess give quadprog's weights", {
  skip_if_not_installed("quadprog")
  set.seed(2)
  target <- three_clusters(100)
  x <- matrix(rnorm(80, 0.5, 1.5), 40)
  cases <- expand.grid(smooth = 0:1, cap = c(1, 0.04), ess = c(1, 33, 39.9))
  for (case in split(cases, seq_len(nrow(cases)))) {
    gram <- solver_gram(rbind(x, target), if (case$smooth) 1)
    at_ridge <- function(log_ridge) {
      quadratic <- gram[1:40, 1:40] + diag(exp(log_ridge), 40)
      quadprog_weights(quadratic, rowMeans(gram[1:40, -(1:40)]), cap = case$cap)
    }
    excess <- function(log_ridge) 1 / sum(at_ridge(log_ridge)^2) - case$ess
    truth <- at_ridge(if (excess(-40) > 0) -40 else uniroot(excess, c(-40, 10), tol = 1e-10)$root)
    kernel <- if (case$smooth) kernel_gaussian(1) else kernel_energy()
    w <- expect_silent(
      mmd_weights(x, target, kernel, cap = case$cap, ess = case$ess, scale = FALSE)
    )
    expect_feasible(w, case$cap)
    expect_gte(1 / sum(w^2), case$ess)
    expect_lt(max(abs(w - truth)), 1e-5)
  }
  expect_equal(mmd_weights(x, target, ess = 40), rep(1 / 40, 40))
  expect_equal(mmd_weights(x, target, cap = 1 / 40), rep(1 / 40, 40))
  expect_feasible(mmd_weights(x, target, cap = 0.04, lambda2 = 1e-5), 0.04)
})

test_that("on more rows than the first working set, the gap holds and copies stay equal", {
  set.seed(3)
  x <- matrix(rnorm(6000), ncol = 3)[c(1:2000, 1:200), ]
  target <- matrix(rnorm(600, 0.7, 0.6), ncol = 3)
  for (bandwidth in list(NULL, 0.7)) {
    kernel <- if (is.null(bandwidth)) kernel_energy() else kernel_gaussian(bandwidth)
    w <- expect_silent(mmd_weights(x, target, kernel, scale = FALSE))
    signed <- c(w, rep(-1 / 200, 200))
    gradient <- drop(solver_gram(rbind(x, target), bandwidth) %*% signed)
    gap <- 2 * (sum(w * gradient[1:2200]) - min(gradient[1:2200]))
    expect_feasible(w)
    expect_lt(gap, 1e-3 * sum(signed * gradient))
    expect_identical(w[1:200], w[2001:2200])
  }
})

test_that("an early stop states a true bound, and threads change nothing", {
  x <- quakes[1:600, ]
  target <- quakes[quakes$mag > 4.6, ]
  squared <- function(w) mmd(x, target, weights = w, squared = TRUE)
  run <- function(...) mmd_weights(x, target, ess = 250, control = mmd_control(...))
  early <- evaluate_promise(run(max_iter = 8))
  stated <- as.double(sub(".*at most ([^ ]+) .*", "\\1", early$messages))
  expect_gt(stated, squared(early$result) - squared(run()))
  expect_lt(stated, squared(early$result) / 2)
  expect_identical(run(threads = 1), run(threads = 2))
})

test_that("a distribution as target gives a quadrature rule", {
  # In one dimension the energy weights are the mean distribution function's steps.
  nodes <- c(0.1, 0.2, 0.5, 0.9)
  expect_equal(mmd_weights(nodes, target_uniform(0, 1)), diff(c(0, 0.15, 0.35, 0.7, 1)))
  mean_cdf <- function(a, b) integrate(pexp, a, b)$value / (b - a)
  steps <- diff(c(0, mapply(mean_cdf, nodes[-4], nodes[-1]), 1))
  expect_equal(mmd_weights(nodes, target_marginals(x = qexp)), steps, tolerance = 1e-3)
  w <- mmd_weights(-4:4, target_normal(0, 1), kernel_gaussian(2))
  expect_equal(sum(w * cos(-4:4)), exp(-1 / 2), tolerance = 1e-3)

  set.seed(4)
  cube <- target_uniform(c(a = 0, b = 0), 1)
  design <- mmd_design(12, cube, effort = 0)
  for (kernel in list(kernel_energy(), kernel_discrepancy())) {
    w <- mmd_weights(design, cube, kernel, cap = 0.1)
    expect_feasible(w, 0.1)
    expect_lt(mmd(design, cube, kernel, weights = w), mmd(design, cube, kernel))
  }
})
