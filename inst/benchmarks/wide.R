# 10,000 rows of 768 columns, and a million rows of 10. Times are the processor's on one thread, the
# least of three runs.
source("common.R")

options(mmdquant.threads = 1)

time_calls <- function(table, x, call, n) {
  cases <- data.frame(table, rows = nrow(x), columns = ncol(x), call, n)
  for_each_case(cases, function(call, n, ...) {
    c(seconds = min(vapply(1:3, function(seed) {
      set.seed(seed)
      rows <- sample(nrow(x), n)
      sum(system.time(if (call == "mmd") mmd(x[rows, ], x) else mmd_quantize(x, n))[1:2])
    }, 0)))
  })
}

calls <- c("mmd", "mmd_quantize", "mmd_quantize")
save_table(name = "wide", rbind(
  time_calls("embeddings", embedding_table(1e4, 768), calls, c(500, 100, 1000)),
  time_calls("normal", normal_table(1e6, 10), "mmd_quantize", 10000)
))
