never_numbers <- list(NA_real_, Inf, "1", c(1, 1), list(1))
never_flags <- list(NA, 1, c(TRUE, TRUE))
never_weights <- list(1:3, rep(0, 50), c(-1, 1:49), c(NA, 1:49), c(Inf, 1:49), factor(1:50))
never_kernels <- list("energy", NULL, kernel_energy)
never_tables <- list(NULL, numeric(), cars[0, ], cars[, 0], sum, emptyenv(), c(1, Inf), quote(a))

# Each of the `bad` values of each argument must give a classed error that names the argument.
expect_checked <- function(f, good, bad) {
  for (arg in names(bad)) {
    for (value in bad[[arg]]) {
      arguments <- replace(good, arg, list(value))
      expect_refusal(do.call(f, arguments, quote = TRUE), paste0("`", arg, "`"))
    }
  }
}

test_that("mmd_quantize() checks every argument", {
  expect_checked(mmd_quantize, list(x = cars, n = 1), list(
    x = never_tables, n = c(never_numbers, 0, -1, 2.5, 51, 1e10, list(NULL)),
    kernel = never_kernels, method = list("best", "pro", NA, 1, NULL, c("prox", "greedy")),
    weights = never_weights, scale = never_flags, effort = c(never_numbers, -1, 1001),
    control = list(NULL, list(threads = 1), 2)
  ))
  expect_refusal(mmd_quantize(cars), "Either `n` or `tolerance` must be given")
  expect_refusal(mmd_quantize(), "`x` must be given")
  edited <- mmd_control()
  edited$threads <- -1
  expect_refusal(mmd_quantize(cars, 2, control = edited), "`threads`")
})

test_that("mmd() checks every argument", {
  expect_checked(mmd, list(x = cars, target = cars), list(
    x = c(never_tables, list(faithful)), target = never_tables, kernel = never_kernels,
    weights = never_weights, target_weights = never_weights, scale = never_flags,
    squared = never_flags, exact = never_flags
  ))
  expect_refusal(mmd(cars), "`target` must be given")
})

test_that("kernel_matrix() checks every argument, and its size before allocating", {
  expect_checked(kernel_matrix, list(x = 1:3, y = 1:3), list(
    x = c(never_tables, list(cars)), y = never_tables, kernel = never_kernels
  ))
  expect_refusal(kernel_matrix(), "`x` must be given")
  expect_refusal(kernel_matrix(1:1e5), "2\\^28", "mmdquant_error_size")
  expect_refusal(kernel_matrix(diag(2), 1, kernel_precomputed()), "`y`")
})

test_that("kernels check their settings", {
  not_positive <- c(never_numbers, 0, -1)
  expect_checked(kernel_gaussian, list(), list(bandwidth = not_positive))
  expect_checked(kernel_imq, list(), list(bandwidth = not_positive, beta = c(not_positive, 1e7)))
  expect_checked(kernel_matern, list(), list(bandwidth = not_positive, nu = c(not_positive, 2)))
  expect_checked(kernel_function, list(), list(f = list("outer", NULL, 1)))
  edited <- kernel_gaussian()
  edited$bandwidth <- -1
  expect_refusal(mmd(1, 1:2, edited), "`bandwidth`")
  expect_refusal(kernel_function(), "`f` must be given")
})

test_that("mmd_control() checks every setting", {
  not_counts <- c(never_numbers, 0, 1.5, 1e10)
  expect_checked(mmd_control, list(), list(
    lambda1 = list(-1, c(1, NA), "1", Inf), ratio = c(never_numbers, -1), features = not_counts,
    max_iter = not_counts, tol = c(never_numbers, -1), threads = not_counts, progress = never_flags
  ))
})

test_that("misspelt and unnamed options are errors", {
  expect_refusal(mmd_quantize(cars, 2, efort = 2), "Unknown argument `efort`")
  expect_refusal(mmd(cars, cars, square = TRUE), "Unknown argument `square`")
  expect_refusal(mmd_control(thread = 1, tolerance = 1), "`thread` and `tolerance`")
  expect_refusal(mmd_quantize(cars, 2, kernel_energy(), "greedy"), "must be named")
})

test_that("messages say what is wrong, and where", {
  expect_refusal(mmd_quantize(cars, 60), "It is 60, and there are 50 rows")
  expect_refusal(mmd_quantize(1, 2), "there is 1 row")
  expect_refusal(mmd_quantize(1:3, 2, weights = c(1, -2, 1)), "at least 0.*Value 2 is -2")
  expect_refusal(mmd_quantize(1:3, 2, weights = 1:2), "It has 2 for 3 rows")
  expect_refusal(mmd_quantize(cars, 2, effort = -1), "at least 0 and at most 1,000")
  expect_refusal(mmd_quantize(cars, 2, kernel_gaussian), "Call the constructor")
  expect_refusal(kernel_gaussian(0), "above 0")
})

test_that("users' text is shown and never evaluated", {
  text <- "{stop('evaluated')}"
  expect_refusal(mmd_quantize(cars, 2, method = text), "\\{stop")
  expect_refusal(mmd_quantize(cars, structure(1:2, class = text)), "\\{stop")
  expect_refusal(do.call(mmd_control, stats::setNames(list(1), text)), "\\{stop")
})

test_that("a count that is whole but for rounding is accepted", {
  expect_length(mmd_quantize(cars, 0.1 * 3 * 10, effort = 0)$indices, 3)
  expect_identical(check_count(1 - 1e-12, "n"), 1L)
})
