# Time and memory from 100,000 to ten million rows, and the wait after an interrupt.
source("common.R")

cases <- expand.grid(rows = 10^(5:7), share = c(0.01, 0.2), columns = c(2, 10))
save_table(name = "scaling", for_each_case(cases, function(rows, share, columns) {
  x <- normal_table(rows, columns)
  added <- added_megabytes(run <- timed(mmd_quantize(x, share * rows)))
  c(seconds = run$seconds, table_mb = 8 * rows * columns / 2^20, added_mb = added)
}))

session <- callr::r_session$new()
session$run(function() {
  library(mmdquant)
  assign("x", matrix(stats::rnorm(4e7), ncol = 10), globalenv())
  NULL
})

longest_wait <- function(call) {
  max(vapply(c(0.2, 0.6, 1.2, 2.5, 5), function(delay) {
    session$call(function(call) eval(str2lang(call), globalenv()), list(call))
    stopifnot(session$poll_process(1000 * delay) == "timeout")
    session$interrupt()
    wait <- timed_wait()
    session$read()
    wait
  }, 0))
}

timed_wait <- function() system.time(session$poll_process(60000), gcFirst = FALSE)[["elapsed"]]

calls <- data.frame(call = c(
  "mmd_quantize(x, 1e6)", "mmd_quantize(x, 1000, effort = 100)",
  "mmd_quantize(x, 1e5, method = 'stochastic', effort = 10)",
  "mmd_quantize(x, 100, method = 'greedy')", "mmd(x[1:10, ], x, exact = TRUE)",
  "mmd_path(x[1:30000, ], 1000)", "mmd_design(1000, target_uniform(rep(0, 20), 1), effort = 100)"
))
save_table(for_each_case(calls, function(call) c(seconds = longest_wait(call))), "interrupts")
session$close()
