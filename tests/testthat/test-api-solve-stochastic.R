test_that("the stochastic gradient is unbiased for every radial kernel, with categories too", {
  set.seed(1)
  numbers <- data.frame(a = rnorm(12), b = rexp(12))
  mixed <- cbind(numbers, group = factor(rep(1:3, 4)), kind = factor(rep(c("u", "v"), each = 6)))
  kernels <- c(
    list(kernel_energy(), kernel_gaussian(), kernel_imq(), kernel_imq(beta = 2)),
    lapply(c(0.5, 1.5, 2.5), function(nu) kernel_matern(nu = nu))
  )
  target <- prop.table(rexp(12))
  w <- prop.table(rexp(12)^2)
  for (x in list(numbers["a"], numbers, mixed)) {
    for (kernel in kernels) {
      bound <- bind_kernel(x, kernel)
      relaxed <- new_relaxed(bound, target, "stochastic", mmd_control())
      draws <- vapply(1:200, function(seed) {
        .Call(C_gradient_at, c(relaxed, seed = seed), w, context())
      }, w)
      # A constant in the gradient has no effect on the simplex.
      errors <- scale(draws - drop(kernel_gram(bound) %*% (w - target)), scale = FALSE)
      expect_lt(max(abs(rowMeans(errors)) / apply(errors, 1, sd) * sqrt(200)), 4.5)
      expect_lt(max(abs(rowMeans(errors))), 0.006)
    }
  }
})

test_that("with default settings it approaches the exact solution", {
  set.seed(2)
  x <- matrix(rnorm(120), 40)
  target <- prop.table(rexp(40))
  kernels <- list(kernel_energy(), kernel_gaussian(0.7), kernel_matern(1, 1.5), kernel_imq(0.5))
  for (kernel in kernels) {
    run <- function(...) {
      quiet_solve(x, 0.005, 2e-5, kernel, cap = 0.05, weights = target, ...)$weights
    }
    exact <- run()
    gap <- function(...) sum(abs(run(solver = "stochastic", ...) - exact))
    expect_lt(gap(), 0.01)
    expect_lt(gap(), gap(control = mmd_control(max_iter = 30, features = 8)) / 4)
  }
})

test_that("outside the convex range it gets as sparse and as low as the exact solver", {
  set.seed(4)
  x <- three_clusters(120)
  start <- runif(120, 0.8, 1.2)
  exact <- mmd_solve(x, 0.25, start = start)
  for (features in c(16, 128)) {
    control <- mmd_control(features = features)
    fit <- mmd_solve(x, 0.25, start = start, solver = "stochastic", control = control)
    expect_lt(abs(sum(fit$weights > 0) / sum(exact$weights > 0) - 1), 0.25)
    expect_lt(fit$objective, 0.9 * exact$objective)
  }
})

test_that("on a large table the objective is an estimate", {
  set.seed(3)
  x <- three_clusters(newton_limit + 1)
  start <- as.double(x[, 1] > 0)
  fit <- mmd_solve(
    x, 0.1, start = start, solver = "stochastic", control = mmd_control(max_iter = 1)
  )
  expect_gt(fit$mmd_se, 0)
  expect_lt(abs(fit$mmd - mmd(x, x, weights = fit$weights)), 4 * fit$mmd_se)
})
