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
  expect_equal(c(w[1] + w[2], w[3]), c(0.75, 0.25))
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
  expect_message(mmd_weights(cars, cars + 1, kernel_gaussian(), control = control), "max_iter")
})
