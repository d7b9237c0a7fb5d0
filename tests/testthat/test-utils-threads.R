picks <- function(threads, x, n, ...) {
  q <- with_seed(1, mmd_quantize(x, n, ..., control = mmd_control(threads = threads)))
  q[c("indices", "mmd", "mmd_se", "equivalent_n")]
}

# Nanoseconds that each thread of this process has run, on Linux.
thread_times <- function() {
  files <- Sys.glob("/proc/self/task/*/schedstat")
  stats::setNames(vapply(files, function(file) scan(file, quiet = TRUE)[1], 0), dirname(files))
}

# The value of `code`, if a second thread took part in it. Otherwise a comparison with one thread
# would show nothing, so the test is skipped, or fails where CI expects threads.
on_two_threads <- function(code) {
  expected <- Sys.getenv("MMDQUANT_EXPECT_THREADS") == "true"
  for (attempt in seq_len(if (expected) 20 else 5)) {
    # On a busy machine the threads rest for up to half a second, which outlasts a short call.
    if (expected && attempt > 1) Sys.sleep(0.5)
    before <- thread_times()
    value <- eval.parent(substitute(code))
    spent <- thread_times()
    spent[names(before)] <- spent[names(before)] - before
    if (isTRUE(sort(spent, decreasing = TRUE)[2] > 0.05 * max(spent, 0))) {
      return(value)
    }
  }
  if (expected) stop("No second thread ran.")
  skip("no second thread was seen to run")
}

test_that("one and two threads give the same bits", {
  set.seed(1)
  x <- random_rows(2500, 4)
  weights <- rexp(2500)
  for (method in c("prox", "stochastic", "greedy")) {
    run <- function(threads) picks(threads, x, 30, method = method, weights = weights, effort = 0.1)
    expect_identical(on_two_threads(run(2)), run(1))
  }
  mixed <- data.frame(x, kind = letters[1 + (x[, 1] > 0)])
  run <- function(threads) picks(threads, mixed, 9, kernel_matern(), effort = 0.1)
  expect_identical(on_two_threads(run(2)), run(1))
  for (exact in c(TRUE, FALSE)) {
    value <- function(threads) {
      old <- options(mmdquant.threads = threads)
      on.exit(options(old))
      with_seed(1, mmd(x[1:300, ], x, exact = exact))
    }
    expect_identical(on_two_threads(value(2)), value(1))
  }
})

test_that("a table that is presampled and cut into blocks gives the same good rows on both", {
  x <- with_seed(1, random_rows(1e5))
  q <- on_two_threads(picks(2, x, 100, effort = 0))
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
  expected <- on_two_threads(run())
  expect_identical(parallel::mclapply(1:2, run, mc.cores = 2), list(expected, expected))
})

test_that("a forked child can be the first to load the package, after its parent used OpenMP", {
  skip_on_cran()
  skip_on_os("windows")
  skip_if_not_installed("data.table")
  printed <- run_in_new_process({
    data.table::setDTthreads(2)
    sorted <- data.table::fsort(stats::runif(2e5))
    x <- matrix(stats::rnorm(10000), ncol = 4)
    child <- parallel::mcparallel(length(mmdquant::mmd_quantize(x, 200, effort = 0)$indices))
    found <- parallel::mccollect(child, wait = FALSE, timeout = 30)
    if (is.null(found)) tools::pskill(child$pid, tools::SIGKILL)
    cat(isNamespaceLoaded("mmdquant"), unlist(found), fill = TRUE)
  })
  expect_identical(printed, "FALSE 200")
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
