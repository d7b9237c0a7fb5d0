# Calls `check(q)` on the result of each method, with a rough kernel and a smooth one.
for_each_result <- function(x, n, check = identity, weights = NULL) {
  for (method in c("prox", "stochastic", "greedy")) {
    for (kernel in list(kernel_energy(), kernel_gaussian())) {
      q <- suppressMessages(mmd_quantize(x, n, kernel, method = method, weights = weights))
      expect_subset(q$indices, n, NROW(x))
      expected <- suppressMessages(mmd(q$points, x, kernel, target_weights = weights))
      expect_close(q$mmd^2, expected^2, floor = 1e-5)
      expect_false(anyNA(c(q$mmd_se, q$equivalent_n, q$stages$mmd)))
      check(q)
    }
  }
}

test_that("n = N takes every row", {
  set.seed(1)
  for (x in list(3, 1:2, random_rows(9))) {
    for_each_result(x, NROW(x), function(q) {
      expect_identical(q[c("mmd", "equivalent_n")], list(mmd = 0, equivalent_n = Inf))
    })
  }
  for_each_result(random_rows(9), 9, function(q) expect_gt(q$mmd, 0), weights = 1:9)
})

test_that("n = 1 and n = N - 1 are optimal", {
  set.seed(1)
  x <- random_rows(41)
  medoid <- unname(which.min(rowSums(as.matrix(dist(scale(x))))))
  expect_identical(mmd_quantize(x, 1)$indices, medoid)
  expect_identical(mmd_quantize(x, 40)$indices, (1:41)[-medoid])
  for_each_result(x, 1)
  for_each_result(x, 40)
})

test_that("more than half of the rows can be picked, with or without weights", {
  set.seed(1)
  x <- random_rows(12)
  gram <- plain_gram(x)
  for (weights in list(rep(1, 12), rexp(12))) {
    best <- min(utils::combn(12, 9, subset_squared_mmd, gram = gram, weights = weights))
    expect_close(mmd_quantize(x, 9, weights = weights, scale = FALSE)$mmd^2, best)
    for_each_result(x, 9, weights = weights)
  }
})

test_that("duplicates are picked in proportion", {
  set.seed(1)
  x <- sample(rep(c(0, 1, 5), c(20, 40, 60)))
  for_each_result(x, 6, function(q) {
    expect_true(q$method == "greedy" || identical(sort(q$points), c(0, 1, 1, 5, 5, 5)))
  })
})

test_that("equal rows give distinct row numbers", {
  set.seed(1)
  for_each_result(matrix(7, 30, 3), 4, function(q) expect_identical(q$mmd, 0))
  for_each_result(rep("a", 30), 4, function(q) expect_identical(q$mmd, 0))
})

test_that("one column, many columns and far outliers work", {
  set.seed(1)
  for_each_result(data.frame(a = rnorm(40)), 5, function(q) expect_named(q$points, "a"))
  for_each_result(random_rows(12, 300), 3)
  for_each_result(c(rnorm(50), 1e12), 5)
})

test_that("rows of weight zero do not count", {
  set.seed(1)
  x <- c(rnorm(40), rnorm(40, 30))
  for_each_result(x, 6, function(q) expect_lte(max(q$indices), 40), weights = rep(1:0, each = 40))
  for_each_result(x, 1, function(q) expect_identical(q$indices, 7L), weights = tabulate(7, 80))
  for_each_result(x, 5, weights = tabulate(1:2, 80))
})

test_that("extreme bandwidths give valid rows", {
  set.seed(1)
  for (kernel in c(radial_kernels(1e-200)[-1], radial_kernels(1e200)[-1])) {
    for (method in c("prox", "stochastic")) {
      q <- mmd_quantize(cars, 5, kernel, method = method, effort = 0)
      expect_subset(q$indices, 5, 50)
      expect_close(q$mmd^2, mmd(q$points, cars, kernel, squared = TRUE), floor = 1e-5)
    }
  }
})
