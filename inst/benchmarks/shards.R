# Twenty shards on two workers, against the same table in memory. E is the squared MMD.
source("common.R")

options(mmdquant.threads = 1)
files <- file.path(tempdir(), paste0("shard-", 1:20, ".rds"))
workers <- parallel::makePSOCKcluster(2)

from_shards <- function(n, ...) {
  future::plan(...)
  set.seed(1)
  timed(mmd_quantize_shards(files, n))
}

# This comes first, while the process has never held a table.
memory <- for_each_case(data.frame(rows = 4e6, columns = 10, n = 1000), function(rows, columns, n) {
  parallel::clusterMap(workers, function(file, seed, rows, columns) {
    set.seed(seed)
    saveRDS(matrix(stats::rnorm(rows * columns), rows), file, compress = FALSE)
  }, files, seq_along(files), rows / 20, columns)
  added <- added_megabytes(run <- from_shards(n, future::cluster, workers = workers))
  c(table_mb = 8 * rows * columns / 2^20, parent_mb = added, seconds = run$seconds)
})
save_table(memory, "shards-memory")

# 1,500 rows is about the most that coresets serve here, and 1,600 the fewest that regions do.
cases <- expand.grid(n = c(100, 1500, 1600, 20000), columns = c(2, 10), rows = 1e5)[3:1]
quality <- do.call(rbind, Map(function(rows, columns, n) {
  x <- normal_table(rows, columns)
  energy <- function(q) mmd(q$points, x, squared = TRUE, exact = FALSE)[[1]]
  set.seed(1)
  in_memory <- timed(mmd_quantize(x, n, control = mmd_control(threads = 2)))
  orders <- data.frame(rows, columns, n, shards = c("random", "sorted"))
  for_each_case(orders, function(shards, ...) {
    parts <- split(if (shards == "sorted") order(x[, 1]) else seq_len(rows), gl(20, rows / 20))
    Map(function(part, file) saveRDS(x[part, ], file, compress = FALSE), parts, files)
    run <- from_shards(n, future::cluster, workers = workers)
    alone <- from_shards(n, future::sequential)
    # One seed gives both estimates the same slices, so their ratio is precise.
    scores <- vapply(list(run$value, in_memory$value), function(q) {
      set.seed(2)
      energy(q)
    }, 0)
    list(
      E = scores[1], E_ratio = scores[1] / scores[2],
      same_rows = identical(run$value[c("shard", "indices")], alone$value[c("shard", "indices")]),
      seconds = run$seconds, sequential_seconds = alone$seconds, memory_seconds = in_memory$seconds
    )
  })
}, cases$rows, cases$columns, cases$n))
save_table(quality, "shards")

parallel::stopCluster(workers)
