# Repeated estimates must centre on the exact value, and scatter as their standard errors say.
expect_honest <- function(estimates, exact, label) {
  values <- vapply(estimates, as.vector, 0)
  errors <- vapply(estimates, attr, 0, "se")
  bias <- abs(mean(values) - exact) / (sd(values) / sqrt(length(values)))
  expect_lt(bias, 4, label = paste("The bias of", label))
  spread <- sd(values) / sqrt(mean(errors^2))
  expect_lt(abs(log(spread)), log(1.6), label = paste("The spread of", label))
  expect_lt(sd(values) / exact, 0.5, label = paste("The relative error of", label))
}

expect_honest_mmd <- function(x, target, kernel, ..., times = 40) {
  squared <- function(exact) mmd(x, target, kernel, ..., squared = TRUE, exact = exact)
  expect_honest(lapply(rep(FALSE, times), squared), squared(TRUE), format(kernel))
}

test_that("estimates are unbiased for every radial kernel", {
  set.seed(1)
  for (columns in c(1, 4)) {
    y <- random_rows(150, columns)
    for (kernel in radial_kernels(1.2)) {
      expect_honest_mmd(y[1:15, , drop = FALSE], y, kernel)
    }
  }
})

test_that("estimates are unbiased with categories and weights", {
  set.seed(2)
  y <- data.frame(a = rnorm(120), b = sample(letters[1:7], 120, TRUE), c = runif(120) < 0.3)
  for (kernel in radial_kernels(2)[c("energy", "gaussian", "imq", "matern_3")]) {
    expect_honest_mmd(y[1:20, ], y, kernel, weights = 1:20, target_weights = rexp(120))
  }
  expect_honest_mmd(y$b[1:20], y$b, kernel_energy())
})

test_that("estimates are unbiased with heavy tails, many columns and far points", {
  set.seed(3)
  heavy <- matrix(rcauchy(600), 300)
  wide <- random_rows(80, 60)
  for (kernel in list(kernel_energy(), kernel_gaussian(3))) {
    expect_honest_mmd(heavy[1:30, ], heavy, kernel, scale = FALSE)
    expect_honest_mmd(wide[1:10, ], wide, kernel)
    expect_honest_mmd(wide[1:10, 1:2] + 1e4, wide[, 1:2], kernel)
  }
})

test_that("estimates resolve the small MMD of a good subset", {
  set.seed(4)
  y <- random_rows(400)
  for (kernel in radial_kernels(1.5)[c("energy", "gaussian", "imq", "matern_5")]) {
    expect_honest_mmd(mmd_quantize(y, 40, kernel)$points, y, kernel)
  }
})

test_that("kernels without random features are estimated from the witness function", {
  set.seed(5)
  y <- random_rows(100)
  expect_honest_mmd(1:10, dist(y), kernel_energy())
  gram <- plain_gram(y, kernel = kernel_gaussian(1))
  expect_honest_mmd(1:10, gram, kernel_precomputed(), weights = 1:10, target_weights = rexp(100))
})

test_that("the root's standard error follows from the square's", {
  estimate <- function(...) with_seed(1, mmd(quakes[1:50, ], quakes, exact = FALSE, ...))
  root <- estimate()
  squared <- estimate(squared = TRUE)
  expect_close(root^2, squared)
  expect_close(attr(root, "se"), attr(squared, "se") / (2 * as.vector(root)))
})

test_that("equal tables give an estimate of 0", {
  for (kernel in radial_kernels()[1:3]) {
    expect_lt(mmd(faithful, faithful, kernel, exact = FALSE), 1e-7)
    expect_lt(suppressMessages(mmd(c(1, 1), c(1, 1, 1), kernel, exact = FALSE)), 1e-7)
  }
})

test_that("a large target is estimated unless told otherwise", {
  set.seed(1)
  y <- runif(150000)
  estimate <- mmd(0.5, y, scale = FALSE, squared = TRUE)
  expect_s3_class(estimate, "mmd_estimate")
  expect_close(estimate, 2 * 1 / 4 - 1 / 3, 0.02)
})

test_that("an estimate says that it is one, until arithmetic voids its standard error", {
  estimate <- with_seed(1, mmd(quakes[1:50, ], quakes, exact = FALSE))
  expect_output(print(estimate), "^about [0-9.]+ \\(an estimate, standard error [0-9.]+\\)$")
  for (value in list(2 * estimate, -estimate, log(estimate), estimate > 0, estimate / estimate)) {
    expect_null(attributes(value))
  }
  expect_equal(data.frame(estimate)$estimate + 0, as.vector(estimate))
})
