quiet_shards <- function(shards, n, ..., read = identity) {
  suppressMessages(
    mmd_quantize_shards(shards, n, read, ..., effort = 0, control = mmd_control(threads = 1))
  )
}

# Unequal shards of `x`, the second of them empty.
cut_shards <- function(x, shares = c(3, 0, 1, 2, 2, 2)) {
  ends <- round(cumsum(c(0, shares)) / sum(shares) * NROW(x))
  lapply(seq_along(shares), function(i) take_rows(x, ends[i] + seq_len(ends[i + 1] - ends[i])))
}

rows_in_whole <- function(q, shards) cumsum(c(0, vapply(shards, NROW, 0)))[q$shard] + q$indices

# Runs `code` three times, since one standard error has only three degrees of freedom, and compares
# the mean of its MMD with that of `exact(q)`. Returns the last result, with its `exact` value.
expect_estimate <- function(code, exact) {
  code <- substitute(code)
  frame <- parent.frame()
  runs <- lapply(1:3, function(run) {
    q <- eval(code, frame)
    replace(q, "exact", as.vector(exact(q)))
  })
  field <- function(name) vapply(runs, `[[`, 0, name)
  error <- abs(sum(field("mmd") - field("exact")))
  testthat::expect_lte(error, 5 * sqrt(sum(field("mmd_se")^2)) + 1e-9)
  runs[[3]]
}

# Workers load the installed package, which must be the one under test.
local_workers <- function(frame = parent.frame()) {
  testthat::skip_if_not_installed("future")
  testthat::skip_if_not_installed("withr")
  skip_unless_installed_copy()
  # Under covr, future calls on workers that are busy, and mixes up their replies.
  testthat::skip_on_covr()
  workers <- parallel::makePSOCKcluster(2)
  parallel::clusterCall(workers, eval, call(".libPaths", .libPaths()))
  # Instruction sets round differently, and CI runs these tests on each.
  set <- attr(.Call(C_instruction_sets, NULL), "active")
  use_set <- bquote(.Call(asNamespace("mmdquant")$C_instruction_sets, .(set)))
  parallel::clusterCall(workers, eval, use_set)
  before <- future::plan(future::cluster, workers = workers)
  withr::defer(envir = frame, {
    future::plan(before)
    for (i in seq_along(workers)) try(parallel::stopCluster(workers[i]), silent = TRUE)
  })
  invisible(workers)
}

skip_unless_installed_copy <- function() {
  path <- getNamespaceInfo("mmdquant", "path")
  testthat::skip_if_not(dir.exists(file.path(path, "Meta")), "the package is loaded from source")
}

# What `code` prints in a new R process, which has not loaded the package.
run_in_new_process <- function(code) {
  skip_unless_installed_copy()
  testthat::skip_if_not_installed("withr")
  script <- withr::local_tempfile(lines = deparse(substitute(code)))
  withr::local_envvar(R_LIBS = paste(.libPaths(), collapse = .Platform$path.sep))
  system2(file.path(R.home("bin"), "Rscript"), shQuote(script), stdout = TRUE, timeout = 60)
}
