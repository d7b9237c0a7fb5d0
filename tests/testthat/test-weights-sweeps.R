# The squared MMD of weights and their duality gap on the plain simplex, from the Gram matrix.
plain_gap <- function(x, target, w, bandwidth = NULL) {
  signed <- c(w, rep(-1 / nrow(target), nrow(target)))
  gradient <- drop(solver_gram(rbind(x, target), bandwidth) %*% signed)
  own <- gradient[seq_along(w)]
  list(squared = sum(signed * gradient), gap = 2 * (sum(w * own) - min(own)), gradient = own)
}

shifted_tables <- function(rows, target_rows, columns) {
  list(
    x = matrix(rnorm(rows * columns), rows),
    target = matrix(rnorm(target_rows * columns, 0.3, 0.9), target_rows)
  )
}

squared_of <- function(data, w) {
  c(mmd(data$x, data$target, weights = w, scale = FALSE, squared = TRUE, exact = TRUE))
}

# Lets a small table stop on an estimate.
local_estimates <- function(frame = parent.frame()) {
  local_internal("gap_rows", 0L, frame)
  local_internal("gap_work", 0, frame)
  local_internal("probe_count", 256L, frame)
}

solve_tables <- function(data, ...) {
  settings <- list(kernel = kernel_energy(), scale = FALSE)
  comparison <- new_comparison(read_input(data$x, settings, data$target))
  candidates <- embed_candidates(comparison, exact = FALSE)
  convex_weights(candidates$bound, candidates$target, ...)
}

test_that("sweeps close the gap in one column and in many, on any number of threads", {
  set.seed(1)
  for (columns in c(1, 12)) {
    data <- shifted_tables(1400, 500, columns)
    run <- function(threads) {
      mmd_weights(data$x, data$target, scale = FALSE, control = mmd_control(threads = threads))
    }
    w <- expect_silent(run(2))
    truth <- plain_gap(data$x, data$target, w)
    expect_feasible(w)
    expect_gt(sum(w > 0), 512)
    expect_lt(truth$gap, 1e-3 * truth$squared)
    expect_identical(run(1), w)
  }
})

test_that("sweeps keep a cap, an effective size and moments, and find the best such weights", {
  set.seed(2)
  data <- shifted_tables(1300, 400, 3)
  # A stored kernel has no coordinates to cut by, so all of its rows move at once.
  distances <- dist(rbind(data$x, data$target))
  mass <- rep(0:1, c(1300, 400))
  for (limits in list(list(cap = 2 / 1300), list(ess = 900))) {
    w <- do.call(mmd_weights, c(list(data$x, data$target, scale = FALSE), limits))
    whole <- do.call(mmd_weights, c(list(1:1300, distances, target_weights = mass), limits))
    expect_feasible(w, limits$cap %||% 1)
    expect_gte(1 / sum(w^2), limits$ess %||% 1)
    expect_equal(squared_of(data, w) / squared_of(data, whole), 1, tolerance = 1e-3)
  }

  w <- expect_silent(mmd_weights(data$x, data$target, scale = FALSE, moments = 1))
  truth <- plain_gap(data$x, data$target, w)
  expect_equal(drop(w %*% data$x), colMeans(data$target), tolerance = 1e-8)
  # At the minimum the gradient is linear in the columns where there is weight, and above elsewhere.
  design <- cbind(1, data$x)
  rest <- truth$gradient - design %*% lm.wfit(design, truth$gradient, w)$coefficients
  expect_lt(-2 * min(rest), 2e-3 * truth$squared)
})

test_that("the shares of rare levels are met by blocks that lack some of them", {
  set.seed(3)
  draw <- function(rows, power) {
    data.frame(a = rnorm(rows), level = factor(sample(20, rows, TRUE, (1:20)^power), 1:20))
  }
  x <- draw(1300, -1.3)
  target <- draw(600, -0.7)
  w <- expect_silent(mmd_weights(x, target, moments = 1))
  expect_equal(c(rowsum(w, x$level)), c(proportions(table(target$level))), ignore_attr = TRUE)
})

test_that("an estimated gap is near the truth, and tol still gives a bound", {
  set.seed(4)
  data <- shifted_tables(1500, 700, 6)
  least <- squared_of(data, mmd_weights(data$x, data$target, scale = FALSE))
  local_estimates()
  found <- solve_tables(data)
  squared <- squared_of(data, found$weights)
  expect_true(found$estimated && found$converged)
  expect_lt(squared / least - 1, 1e-3)
  # So few probes have a large standard error, which is taken off their estimate.
  expect_true(found$squared > squared / 4 && found$squared < squared)

  control <- mmd_control(tol = 1e-5 * least)
  w <- mmd_weights(data$x, data$target, scale = FALSE, control = control)
  expect_lt(plain_gap(data$x, data$target, w)$gap, 1e-5 * least)
  expect_message(mmd_weights(data$x, data$target, control = mmd_control(max_iter = 3)), "about")
})

test_that("a squared MMD that single precision cannot see is found in double", {
  set.seed(5)
  clusters <- function(sizes) {
    diag(2)[rep(1:2, sizes), ] + matrix(rnorm(2 * sum(sizes), sd = 1e-4), ncol = 2)
  }
  data <- list(x = clusters(c(700, 700)), target = clusters(c(200, 500)))
  w <- expect_silent(mmd_weights(data$x, data$target, scale = FALSE))
  least <- squared_of(data, w)
  local_estimates()
  w <- mmd_weights(data$x, data$target, scale = FALSE)
  expect_lt(squared_of(data, w) / least - 1, 5e-3)
})

test_that("a start from large samples keeps a cap, and is close to the target", {
  skip_on_cran()
  set.seed(8)
  data <- shifted_tables(41000, 300, 2)
  control <- mmd_control(max_iter = 1)
  expect_message(w <- mmd_weights(data$x, data$target, cap = 2e-4, control = control), "max_iter")
  expect_feasible(w, 2e-4)
  expect_lt(max(abs(w %*% data$x - colMeans(data$target))), 1e-3)
})

test_that("a table of factors gets its cells' shares, with or without a cap", {
  set.seed(6)
  draw <- function(rows, p) data.frame(a = runif(rows) < p, b = sample(letters[1:4], rows, TRUE))
  x <- draw(3000, 0.5)
  target <- draw(2000, 0.7)
  mass <- rexp(2000)
  cell <- function(table) paste(table$a, table$b)
  due <- c(rowsum(proportions(mass), cell(target)) / c(table(cell(x))))
  due <- due[match(cell(x), sort(unique(cell(x))))]
  expect_equal(mmd_weights(x, target, target_weights = mass), due)
  expect_equal(mmd_weights(x, target, target_weights = mass, cap = 0.001), due, tolerance = 1e-4)
})

test_that("products in single precision agree with those in double", {
  set.seed(7)
  x <- data.frame(matrix(rnorm(1100 * 5), 1100), level = sample(letters[1:3], 1100, TRUE))
  weights <- proportions(rexp(333) * rbinom(333, 1, 0.8))
  for (kernel in list(kernel_energy(), kernel_matern())) {
    bound <- bind_tables(list(x = x), kernel)
    rough <- .Call(C_rough_product, bound, 1:333, weights, 1100:1, context())
    expect_lt(max(abs(rough - mean_embedding(bound, 1:333, weights, 1100:1))), 2e-6)
  }
})
