path_gaps <- function(path, gram, target = 1 / nrow(gram)) {
  weights <- coef(path)
  vapply(seq_along(path$size), function(i) {
    optimality_gap(
      weights[, i], gram, target, path$lambda1[i], path$lambda2[i], 1 / (path$n %||% 1)
    )
  }, 0)
}

test_that("every point of the path is optimal over all rows", {
  set.seed(1)
  x <- three_clusters(110)[c(1:110, 1:10), ]
  target <- prop.table(rexp(120))
  cases <- expand.grid(smooth = 0:1, n = c(1, 12), ratio = c(0, 1e-4))
  for (case in split(cases, seq_len(nrow(cases)))) {
    path <- mmd_path(
      x, if (case$n > 1) case$n, if (case$smooth) kernel_gaussian(0.7) else kernel_energy(),
      size = 30, weights = target, scale = FALSE, control = mmd_control(ratio = case$ratio)
    )
    gram <- solver_gram(x, if (case$smooth) 0.7)
    weights <- coef(path)
    expect_lt(max(path_gaps(path, gram, target)), 1e-8)
    expect_true(all(path$converged, diff(path$lambda1) > 0))
    expect_equal(path$lambda2, case$ratio * path$lambda1)
    expect_equal(path$size, colSums(weights > 0))
    expect_equal(path$mmd^2, colSums((weights - target) * gram %*% (weights - target)))
    expect_equal(colSums(weights), rep(1, ncol(weights)))
    expect_equal(path$weights[[ncol(weights)]], rep(1 / case$n, case$n))
  }
})

test_that("each step is an event, and none lies between steps", {
  set.seed(2)
  x <- three_clusters(100)
  gram <- solver_gram(x)
  path <- mmd_path(x, size = 50)
  holds <- function(rows, lambda1) {
    system <- rbind(cbind(gram[rows, rows] - diag(lambda1, length(rows)), 1), c(rows * 0 + 1, 0))
    w <- replace(numeric(100), rows, head(solve(system, c(rowMeans(gram)[rows], 1)), -1))
    min(w) >= 0 && optimality_gap(w, gram, 0.01, lambda1) < 1e-10 &&
      least_curvature(gram[rows, rows]) > lambda1
  }
  for (i in seq_along(path$size)[-1]) {
    between <- seq(
      path$lambda1[i - 1], max(path$lambda1[i - 1], path$lambda1[i] * (1 - 5e-5)), length.out = 4
    )
    expect_true(all(vapply(between, holds, NA, rows = path$support[[i - 1]])))
    expect_false(holds(path$support[[i - 1]], path$lambda1[i]))
  }
  expect_lt(abs(path$size[1] / 50 - 1), 0.25)
  expect_true(all(c("drop", "jump") %in% path$event))
  expect_true(all(diff(path$size)[path$event[-1] == "drop"] < 0))
})

test_that("symmetric and tiny tables reach the end of the path", {
  set.seed(3)
  for (x in list(as.matrix(expand.grid(1:6, 1:6)), cbind(1:2), cbind(rep(1:3, 4)))) {
    path <- suppressMessages(mmd_path(x, scale = FALSE))
    expect_lt(max(path_gaps(path, solver_gram(x))), 1e-8)
    expect_equal(path$size[length(path$size)], 1)
  }
  expect_equal(suppressMessages(coef(mmd_path(7))), matrix(1))
  expect_equal(coef(mmd_path(1:4, 4)), matrix(0.25, 4))
})

test_that("a given grid is honoured by every solver", {
  set.seed(4)
  x <- 50 * three_clusters(60)
  grid <- c(0, 1e-4, 10, 30, 20)
  for (solver in c("stochastic", "gradient", "newton")) {
    control <- mmd_control(lambda1 = grid, ratio = 1e-6, max_iter = if (solver == "stochastic") 400)
    expect_message(path <- mmd_path(x, solver = solver, scale = FALSE, control = control), "convex")
    expect_identical(path$lambda1, grid)
    expect_equal(path$size[1:2], c(60, 60))
    expect_lt(path$size[4], 50)
  }
  expect_lt(max(path_gaps(path, solver_gram(x))), 1e-8)
})

test_that("a first-order solver finds its own grid, and ends at n equal weights", {
  set.seed(5)
  path <- mmd_path(three_clusters(80), 8, solver = "gradient")
  expect_equal(unique(path$event), "grid")
  expect_equal(path$weights[[length(path$size)]], rep(1 / 8, 8))
})

test_that("a path prints, plots and gives chosen steps", {
  set.seed(6)
  path <- mmd_path(iris, 5)
  expect_output(print(path), "from event to event\n150 rows, energy kernel, weights capped at 1/5")
  expect_identical(coef(path, step = 2:1), coef(path)[, 2:1])
  withr::local_pdf(NULL)
  expect_invisible(plot(path, main = "Path", col = "blue"))
  expect_invisible(plot(path, step = 1))
  expect_invisible(plot(suppressMessages(mmd_path(1:9, control = mmd_control(lambda1 = 0:1)))))
  expect_equal(par("mfrow"), c(1, 1))
  expect_error(plot(path, step = 1e6), "step", class = "mmdquant_error")
  expect_error(coef(path, step = 0), "step", class = "mmdquant_error")
})

test_that("bad arguments are refused", {
  expect_error(mmd_path(1:5, 6), "at most", class = "mmdquant_error")
  expect_error(mmd_path(1:5, size = 0), "size", class = "mmdquant_error")
  expect_error(mmd_path(1:5, lambda1 = 1), "lambda1", class = "mmdquant_error")
  expect_error(mmd_path(1:5, control = mmd_control(lambda1 = numeric())), class = "mmdquant_error")
})
