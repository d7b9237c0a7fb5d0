test_that("both operators match cases solved by hand", {
  expect_equal(prox_clustered(c(a = 3, b = 1), 0.5), c(a = 2.5, b = 1.5))
  expect_equal(prox_clustered(c(3, 1, 3), 0.25), c(2.75, 1.5, 2.75))
  expect_equal(prox_clustered(c(1, 2, 6), 10), c(3, 3, 3))
  expect_equal(prox_clustered(c(2, -1), 0), c(2, -1))
  expect_equal(project_simplex(c(a = 1, b = 0.5, c = -3)), c(a = 0.75, b = 0.25, c = 0))
  expect_equal(project_simplex(c(9, 1, 1, 0), cap = 0.4), c(0.4, 0.3, 0.3, 0))
  expect_equal(project_simplex(1:3, cap = 1 / 3), rep(1 / 3, 3))
  expect_equal(project_simplex(-7), 1)
})

test_that("clustering and then projecting is the combined prox, and the reverse is not", {
  skip_if_not_installed("quadprog")
  set.seed(1)
  errors <- replicate(100, {
    rows <- sample(2:8, 1)
    w <- round(rnorm(rows, sd = 0.5), sample(c(1, 8), 1))
    lambda <- runif(1, 0, 0.1)
    cap <- sample(c(1, 1.3 / rows, 1 / (rows - 1)), 1)
    truth <- quadprog_weights(diag(rows), w, 2 * lambda, cap)
    c(
      max(abs(project_simplex(prox_clustered(w, lambda), cap) - truth)),
      max(abs(apply_prox(w, lambda, cap) - truth)),
      max(abs(prox_clustered(project_simplex(w, cap), lambda) - truth))
    )
  })
  expect_lt(max(errors[1:2, ]), 1e-8)
  expect_gt(max(errors[3, ]), 0.01)
})

test_that("a long vector matches isotonic regression and a root search", {
  set.seed(2)
  w <- round(rnorm(3000), 2)
  rank <- order(w)
  shifted <- w[rank] - 1e-4 * (2 * seq_along(w) - length(w) - 1)
  expect_equal(prox_clustered(w, 1e-4)[rank], isoreg(shifted)$yf)
  clipped <- function(shift) pmin(pmax(w - shift, 0), 0.003)
  shift <- uniroot(function(s) sum(clipped(s)) - 1, c(-9, 9), tol = 1e-14)$root
  expect_equal(project_simplex(w, 0.003), clipped(shift))
})

test_that("on non-negative weights OSCAR is a Clustered Lasso", {
  set.seed(3)
  w <- c(0, 0, rexp(10))
  lambda <- 0.02
  oscar <- 0.3 * sum(w) + lambda * sum(combn(w, 2, max))
  expect_equal(oscar, (0.3 + 11 * lambda / 2) * sum(w) + lambda / 2 * clustered_penalty(w))
  rank <- order(w)
  oscar_prox <- pmax(isoreg(w[rank] - 0.3 - lambda * 0:11)$yf, 0)
  expect_equal(pmax(prox_clustered(w, lambda / 2) - 0.3 - 11 * lambda / 2, 0)[rank], oscar_prox)
})

test_that("extreme values keep their digits", {
  expect_equal(project_simplex(c(1e308, -1e308, 1e308)), c(0.5, 0, 0.5))
  expect_equal(project_simplex(c(1e200, 0.3, 0.1), 0.5), c(0.5, 0.35, 0.15))
  expect_equal(project_simplex(1e12 + c(0.5, 0)), c(0.75, 0.25))
  expect_equal(prox_clustered(c(1.5e308, 0.5e308), 1e308), c(1e308, 1e308))
  expect_equal(1e200 * prox_clustered(c(3e-200, 1e-200), 5e-201), c(2.5, 1.5))
})

test_that("bad input is refused, and good input is left as it was", {
  expect_error(project_simplex(c(1, NA)), "Value 2", class = "mmdquant_error")
  expect_error(project_simplex(numeric()), class = "mmdquant_error")
  expect_error(project_simplex(1:4, cap = 0.2), "1/4", class = "mmdquant_error")
  expect_error(prox_clustered(1:4, -1), "lambda", class = "mmdquant_error")
  expect_error(prox_clustered(1:4), "lambda", class = "mmdquant_error")
  w <- c(3, 1)
  prox_clustered(w, 1)
  project_simplex(w)
  expect_identical(w, c(3, 1))
})

test_that("where capped weights fill the total, rounding adds no other", {
  set.seed(1)
  sizes <- replicate(500, {
    n <- sample(2:30, 1)
    w <- c(runif(n, 0.3, 0.3 + 3 / n), 0.3 - 1 / n - runif(5) / 100)
    sum(project_simplex(w, cap = 1 / n) > 0) - n
  })
  expect_identical(unique(sizes), 0L)
})
