# Compiled code checks the time limit when it polls for an interrupt.
with_time_limit <- function(seconds, code) {
  on.exit(setTimeLimit())
  setTimeLimit(elapsed = seconds)
  code
}

# The messages that `code` sends while progress bars show at once.
progress_messages <- function(code) {
  old <- options(cli.progress_show_after = 0, cli.progress_handlers_only = "cli")
  on.exit(options(old))
  testthat::capture_messages(code)
}

test_that("long calls can be interrupted, and the session goes on", {
  skip_on_cran()
  set.seed(1)
  x <- random_rows(1e5, 5)
  quick <- function() with_seed(1, mmd_quantize(faithful, 10))$indices
  expected <- quick()
  shown <- mmd_control(progress = TRUE)
  long_calls <- expression(
    mmd(x, x, kernel_matern(1), exact = TRUE),
    mmd_quantize(x[1:2000, ], 500, effort = 1000, control = shown),
    mmd_quantize(x, 5000, effort = 1000)
  )
  for (call in long_calls) {
    expect_error(suppressMessages(with_time_limit(0.3, eval(call))), "time limit")
    expect_identical(quick(), expected)
  }
  expect_identical(cli::cli_progress_num(), 0L)
})

test_that("the bar shows when asked for, and closes with its caller", {
  report <- function(progress) {
    host <- new_host(mmd_control(progress = progress), "Counting sheep")
    host$progress(0.25)
    cli::cli_progress_update(force = TRUE, inc = 0)
  }
  expect_match(progress_messages(report(TRUE)), "Counting sheep", all = FALSE)
  expect_identical(cli::cli_progress_num(), 0L)
  expect_null(new_host(mmd_control(progress = FALSE))$progress)
})

test_that("scripts and knitted reports get no progress by default", {
  old <- options(knitr.in.progress = if (interactive()) TRUE)
  on.exit(options(old))
  expect_null(new_host()$progress)
  expect_length(progress_messages(expect_output(q <- mmd_quantize(quakes, 20), NA)), 0)
})

test_that("compiled code reports a share that only grows", {
  # This kernel waits once, so that a report falls due on any machine.
  shares <- numeric()
  calls <- 0
  block <- function(a, b) {
    calls <<- calls + 1
    Sys.sleep(if (calls %in% c(1, 40)) 0.15 else 0)
    outer(a, b) + 0
  }
  space <- list(family = families[["lookup"]], rows = 200, callback = block)
  host <- list(threads = 1, progress = function(done) shares <<- c(shares, done))
  space_embedding(space, host = host_part(host, 0.5, 0.75))
  expect_gte(length(shares), 2)
  expect_false(is.unsorted(c(0.5, shares, 0.75)))
})
