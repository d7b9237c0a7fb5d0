picks <- function(threads, x, n, ...) {
  q <- with_seed(1, mmd_quantize(x, n, ..., control = mmd_control(threads = threads)))
  q[c("indices", "mmd", "mmd_se", "equivalent_n")]
}

test_that("one and two threads give the same bits", {
  set.seed(1)
  x <- random_rows(2500, 4)
  weights <- rexp(2500)
  for (method in c("prox", "stochastic", "greedy")) {
    run <- function(threads) picks(threads, x, 30, method = method, weights = weights, effort = 0.1)
    expect_identical(run(2), run(1))
  }
  expect_identical(picks(2, iris, 9, kernel_matern()), picks(1, iris, 9, kernel_matern()))
  for (exact in c(TRUE, FALSE)) {
    value <- function(threads) {
      old <- options(mmdquant.threads = threads)
      on.exit(options(old))
      with_seed(1, mmd(x[1:300, ], x, exact = exact))
    }
    expect_identical(value(2), value(1))
  }
})

test_that("a table that is presampled and cut into blocks gives the same good rows on both", {
  x <- with_seed(1, random_rows(1e5))
  q <- picks(2, x, 100, effort = 0)
  expect_identical(picks(1, x, 100, effort = 0), q)
  expect_subset(q$indices, 100, 1e5)
  expect_gt(q$equivalent_n, 500)
  expect_close(q$mmd, mmd(x[q$indices, ], x, exact = FALSE), 0.15)
})

test_that("the seed fixes the rows, and each call advances it", {
  set.seed(1)
  before <- .Random.seed
  mmd_quantize(faithful, 10, effort = 0)
  expect_false(identical(.Random.seed, before))
  expect_identical(picks(2, faithful, 10), picks(2, faithful, 10))
})

test_that("forked workers run after the parent has used threads", {
  skip_on_os("windows")
  skip_if_not_installed("parallel")
  x <- with_seed(1, random_rows(2500))
  run <- function(...) picks(2, x, 20, effort = 0)
  expected <- run()
  expect_identical(parallel::mclapply(1:2, run, mc.cores = 2), list(expected, expected))
})

test_that("the option sets the default number of threads", {
  skip_if_not_installed("withr")
  old <- options(mmdquant.threads = NULL)
  on.exit(options(old))
  withr::local_envvar(OMP_NUM_THREADS = NA)
  expect_identical(mmd_control()$threads, 2L)
  options(mmdquant.threads = 1)
  expect_identical(context()$threads, 1L)
  options(mmdquant.threads = "many")
  expect_refusal(mmd(1, 1:2), "threads")
})

test_that("OMP_NUM_THREADS caps the default, but not a number that is asked for", {
  skip_if_not_installed("withr")
  withr::local_options(mmdquant.threads = 8)
  threads <- function(value, ...) withr::with_envvar(c(OMP_NUM_THREADS = value), mmd_control(...))
  found <- vapply(c("1", "3,2", "16", "", "0", "many"), function(v) threads(v)$threads, 0L)
  expect_identical(unname(found), c(1L, 3L, 8L, 8L, 8L, 8L))
  expect_identical(check_control(threads("1", threads = 4))$threads, 4L)
})
