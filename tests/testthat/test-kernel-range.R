# Kernel values far outside the range of single precision.

test_that("discrepancy kernels pick good rows in hundreds of columns", {
  for (type in c("mixture", "centered", "wraparound", "star")) {
    set.seed(1)
    x <- matrix(runif(200 * 300), 200)
    kernel <- kernel_discrepancy(type)
    q <- mmd_quantize(x, 10, kernel, effort = 0)
    expect_subset(q$indices, 10, 200)
    chance <- replicate(5, mmd(x[sample(200, 10), ], x, kernel))
    expect_lte(q$mmd, min(chance) * (1 + 1e-9), label = type)
  }
  # The mixture kernel's formula, against the value in its scaled unit.
  gram <- Reduce(`*`, lapply(1:300, function(d) {
    a <- abs(x[, d] - 1 / 2) / 4
    gap <- abs(outer(x[, d], x[, d], `-`))
    15 / 8 - outer(a, a, `+`) - 3 * gap / 4 + gap^2 / 2
  }))
  error <- tabulate(1:10, 200) / 10 - 1 / 200
  mixture <- kernel_discrepancy("mixture")
  expect_close(mmd(x[1:10, ], x, mixture, squared = TRUE), sum(error * gram %*% error), 1e-10)
  expect_close(kernel_matrix(x, x, mixture), gram, 1e-10)
  expect_error(mmd_quantize(matrix(0.5, 3, 1200), 1, mixture), class = "mmdquant_error_size")
})

test_that("a design in 130 factors has distinct runs", {
  set.seed(1)
  cube <- target_uniform(numeric(130), 1)
  expect_false(anyDuplicated(mmd_design(30, cube, kernel_discrepancy("mixture"), effort = 0)) > 0)
})

test_that("collapsed weights give distinct rows, with the heavy one among them", {
  for (weight in c(1e40, 1e70, 1e150)) {
    for (kernel in list(kernel_energy(), kernel_matern(1))) {
      set.seed(1)
      x <- matrix(rnorm(1500), 500)
      q <- suppressMessages(mmd_quantize(x, 20, kernel, weights = c(weight, rep(1, 499))))
      expect_subset(q$indices, 20, 500)
      expect_true(1L %in% q$indices)
    }
  }
})

test_that("a kernel function that leaves the range of its sample cannot corrupt the search", {
  x <- as.double(1:2100)
  unseen <- setdiff(x, spread_rows(2100, 200))[5]
  spiked <- function(height) {
    kernel_function(function(a, b) {
      exp(-outer(a, b, `-`)^2 / 1e5) * 1e-20 + height * outer(a == unseen, b == unseen)
    })
  }
  set.seed(1)
  expect_subset(mmd_quantize(x, 5, spiked(1e40), scale = FALSE, effort = 0)$indices, 5, 2100)
  expect_error(
    mmd_quantize(x, 5, spiked(1e300), scale = FALSE, effort = 0, fixed = 1),
    class = "mmdquant_error_range"
  )
})
