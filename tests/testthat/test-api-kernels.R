test_that("constructors keep their settings and print them", {
  expect_identical(kernel_imq(2L, 3L)[c("bandwidth", "beta")], list(bandwidth = 2, beta = 3))
  expect_output(print(kernel_energy()), "<energy kernel>", fixed = TRUE)
  expect_identical(format(kernel_gaussian()), "Gaussian kernel (bandwidth median)")
  expect_identical(format(kernel_matern(1 / 3, 1.5)), "Matern kernel (bandwidth 0.333, nu 1.5)")
  expect_identical(format(kernel_function(outer)), "user's kernel")
})

test_that("kernel_matrix() takes vectors, data frames and single rows", {
  expect_equal(kernel_matrix(1:3), 2 * outer(1:3, 1:3, pmin))
  expect_equal(kernel_matrix(0), matrix(0))
  x <- as.matrix(faithful[1:5, ])
  expect_equal(kernel_matrix(faithful[1:5, ], faithful[2, ]), plain_gram(x, x[2, , drop = FALSE]))
})

test_that("kernel_matrix() matches columns by name", {
  expect_equal(kernel_matrix(faithful[1:5, 2:1], faithful[1:5, ]), kernel_matrix(faithful[1:5, ]))
})

test_that("kernel_matrix() neither overflows nor underflows", {
  x <- with_seed(1, random_rows(9))
  for (unit in c(1e200, 1e-200)) {
    expect_close(kernel_matrix(x * unit) / unit, plain_gram(x), 1e-12, floor = 1)
    gram <- kernel_matrix(x * unit, kernel = kernel_gaussian(unit))
    expect_close(gram, plain_gram(x, kernel = kernel_gaussian(1)), 1e-12)
  }
})

test_that("extreme bandwidths give the kernel's limits", {
  for (kernel in radial_kernels(1e-300)[-1]) {
    expect_close(kernel_matrix(1:4, kernel = kernel), diag(4), 1e-12, floor = 1)
  }
  for (kernel in radial_kernels(1e300)[-1]) {
    expect_close(kernel_matrix(1:4, kernel = kernel), matrix(1, 4, 4), 1e-12)
  }
})

test_that("a far outlier does not blur the other rows", {
  gram <- kernel_matrix(c(0, 1, 1e30), kernel = kernel_gaussian(1))
  expect_close(gram[1, ], c(1, exp(-1 / 2), 0), 1e-15, floor = 1)
})

test_that("the Gram matrix of a mixed table gives its MMD", {
  x <- iris[seq(1, 150, 4), ]
  for (kernel in radial_kernels(1)) {
    gram <- kernel_matrix(x, kernel = kernel)
    expect_gt(min(eigen(gram, only.values = TRUE)$values), -1e-10)
    squared <- mmd(x[1:20, ], x, kernel, scale = FALSE, squared = TRUE)
    expect_close(subset_squared_mmd(gram, 1:20), squared)
  }
})

test_that("the median distance is that of the other pairs only where most pairs are copies", {
  set.seed(1)
  for (rows in c(2:9, 70)) {
    for (share in c(0, 0.6, 0.75)) {
      x <- c(sample(3, rows - 1, TRUE) * (runif(rows - 1) >= share), 0.5)
      gaps <- dist(x)
      expected <- if (median(gaps) > 0) median(gaps) else median(gaps[gaps > 0])
      expect_close(median_distance(bind_distance(t(x)), seq_len(rows)), expected)
    }
  }
})

test_that("the default bandwidth is the target's median distance", {
  set.seed(1)
  x <- random_rows(60, 3) * 5
  used <- function(x, ...) mmd_quantize(x, 2, kernel_gaussian(), ..., effort = 0)$kernel$bandwidth
  expect_close(used(x, scale = FALSE), median(dist(x)))
  expect_close(used(x), median(dist(scale(x))))
  expect_close(used(x, scale = FALSE, weights = rep(1:0, each = 30)), median(dist(x[1:30, ])), 0.05)
  expect_close(
    kernel_matrix(x[1:2, ], x, kernel_imq()), plain_gram(x[1:2, ], x, kernel_imq(median(dist(x))))
  )
  sorted <- sort(rexp(2000))
  expect_close(used(sorted, scale = FALSE), median(dist(sorted)), 0.02)
  expect_close(used(c(rep(0, 20), 3), scale = FALSE), 3)
})
