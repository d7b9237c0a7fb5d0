# The engine on small tables, with the plans that it would make for large ones.

planned_rows <- function(x, n, changes, threads = 2, ...) {
  local_context(mmd_control(threads = threads), "Testing")
  problem <- new_problem(bind_kernel(x, kernel_energy()), n, ...)
  plan <- utils::modifyList(make_plan(problem, "prox", 0, mmd_control()), changes)
  rows <- search_problem(problem, replace(plan, "direct", FALSE), 1L)$rows
  rows[, ncol(rows)]
}

in_blocks <- list(sample = 0, block = 200, landmarks = 128, chains = 4)

test_that("the residual makes up for most of what small blocks lose in ten dimensions", {
  set.seed(1)
  x <- random_rows(6400, 10)
  energy <- function(...) {
    rows <- planned_rows(x, 640, utils::modifyList(in_blocks, list(...)))
    mmd(x[rows, ], x, squared = TRUE)
  }
  whole <- energy(block = 6400, landmarks = 0)
  expect_lt(energy() - whole, (energy(landmarks = 0) - whole) / 2)
})

test_that("with few landmarks in many dimensions, blocks still make up for each other's means", {
  set.seed(1)
  x <- random_rows(3200, 60)
  mean_error <- function(landmarks) {
    rows <- planned_rows(x, 320, utils::modifyList(in_blocks, list(landmarks = landmarks)))
    sum((colMeans(x[rows, ]) - colMeans(x))^2)
  }
  expect_lt(mean_error(4), mean_error(0) / 2)
})

test_that("chains of blocks give the same rows on one thread and on two", {
  set.seed(2)
  x <- random_rows(6400, 5)
  expect_identical(
    planned_rows(x, 640, in_blocks, 2), planned_rows(x, 640, in_blocks, 1)
  )
})

test_that("a presample that favours the eligible rows still stands for all rows", {
  set.seed(3)
  x <- cbind(runif(20000))
  # Candidates are fifty times as common on the right, and all of them are kept.
  eligible <- runif(20000) < ifelse(x[, 1] > 0.5, 0.1, 0.002)
  rows <- planned_rows(
    x, 10, list(sample = 1000, block = 4000, landmarks = 0),
    constraints = new_constraints(10, eligible)
  )
  expect_lt(max(abs(sort(x[rows, ]) - (1:10 - 0.5) / 10)), 0.06)
})

test_that("the path improves on greedy by itself, with exact and with random gradients", {
  set.seed(4)
  for (method in c("prox", "stochastic")) {
    ratios <- replicate(5, with(mmd_quantize(quakes[1:2], 40, method = method)$stages, {
      mmd[stage == "path"] / mmd[stage == "greedy"]
    }))
    expect_lt(mean(ratios), 0.97)
  }
})
