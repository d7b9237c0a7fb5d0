# The engine on small tables, with the plans that it would make for large ones.

planned_rows <- function(x, request, changes, threads = 2) {
  bound <- bind_kernel(x, kernel_energy())
  plan <- make_plan(bound, request, "prox", 0, mmd_control())
  plan <- utils::modifyList(plan, changes)
  rows <- .Call(C_select_rows, bound, request, plan, 1L, list(threads = threads))$rows
  rows[, ncol(rows)]
}

in_blocks <- list(sample = 0, block = 200, landmarks = 128, lanes = 4)

test_that("the far field makes up for most of what small blocks lose in ten dimensions", {
  set.seed(1)
  x <- random_rows(6400, 10)
  energy <- function(...) {
    rows <- planned_rows(x, new_request(640), utils::modifyList(in_blocks, list(...)))
    mmd(x[rows, ], x, squared = TRUE)
  }
  whole <- energy(block = 6400, landmarks = 0)
  expect_lt(energy() - whole, (energy(landmarks = 0) - whole) / 2)
})

test_that("lanes of blocks give the same rows on one thread and on two", {
  set.seed(2)
  x <- random_rows(6400, 5)
  expect_identical(
    planned_rows(x, new_request(640), in_blocks, 2), planned_rows(x, new_request(640), in_blocks, 1)
  )
})

test_that("a presample that favours the eligible rows still stands for all rows", {
  set.seed(3)
  x <- cbind(runif(20000))
  # Candidates are fifty times as common on the right, and all of them are kept.
  eligible <- runif(20000) < ifelse(x[, 1] > 0.5, 0.1, 0.002)
  request <- new_request(10, roles = ifelse(eligible, 0L, ineligible_role))
  rows <- planned_rows(x, request, list(sample = 1000, block = 4000, landmarks = 0))
  expect_lt(max(abs(sort(x[rows, ]) - (1:10 - 0.5) / 10)), 0.06)
})

test_that("the path improves on greedy by itself, with exact and with random gradients", {
  set.seed(4)
  for (method in c("prox", "stochastic")) {
    stages <- mmd_quantize(quakes[1:2], 40, method = method)$stages
    expect_lt(stages$mmd[stages$stage == "path"], 0.97 * stages$mmd[stages$stage == "greedy"])
  }
})
