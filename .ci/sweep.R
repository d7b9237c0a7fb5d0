# The long version of the sweep in tests/testthat/helper-sweep.R, on the installed package:
#   Rscript .ci/sweep.R [first seed] [last seed]
# Each seed is written to SWEEP_LOG first, so the last one there names a call that crashed.
ends <- as.integer(commandArgs(trailingOnly = TRUE))
seeds <- if (length(ends) == 0L) 1:3000 else min(ends):max(ends)
helpers <- new.env(parent = asNamespace("mmdquant"))
invisible(testthat::source_test_helpers("tests/testthat", helpers))

calls <- do.call(rbind, lapply(seeds, function(seed) {
  cat(seed, "\n", file = Sys.getenv("SWEEP_LOG", nullfile()))
  # One call in 50 is large enough for blocks, estimates and the routes of shards.
  call <- if (seed %% 50L == 0L) {
    helpers$sweep_call(seed, sizes = c(2500, 6000, 20000), widths = c(1, 2, 9))
  } else {
    helpers$sweep_call(seed, sizes = c(6, 33, 70, 300))
  }
  writeLines(do.call(paste, helpers$sweep_faults(call)))
  call
}))
print(table(calls$entry, factor(calls$outcome, c("valid", "refused"))))
faults <- nrow(helpers$sweep_faults(calls))
cat(nrow(calls), "calls,", faults, "faults\n")
quit(status = faults > 0L)
