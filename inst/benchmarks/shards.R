# Tables in files, on worker processes with one thread each. E is the squared MMD.
source("common.R")

options(mmdquant.threads = 1)
shard_files <- function(count) file.path(tempdir(), paste0("shard-", seq_len(count), ".rds"))

write_shards <- function(count, rows, columns) {
  for (file in shard_files(count)) {
    saveRDS(matrix(stats::rnorm(rows * columns), rows), file, compress = FALSE)
  }
}

# The most memory that a process has had from the system, on Linux.
peak_megabytes <- function() {
  as.double(gsub("\\D", "", grep("VmHWM", readLines("/proc/self/status"), value = TRUE))) / 1024
}

# The workers are new, and have loaded their packages before the clock starts.
on_workers <- function(count, files, n) {
  workers <- parallel::makePSOCKcluster(count)
  on.exit(parallel::stopCluster(workers))
  future::plan(future::cluster, workers = workers)
  mmd_quantize_shards(list(datasets::cars, datasets::cars), 2, identity)
  set.seed(1)
  megabytes <- added_megabytes(run <- timed(mmd_quantize_shards(files, n)))
  future::plan(future::sequential)
  worker_mb <- max(unlist(parallel::clusterCall(workers, peak_megabytes)))
  c(run, parent_mb = megabytes, worker_mb = worker_mb)
}

same_rows <- function(a, b) identical(a[c("shard", "indices")], b[c("shard", "indices")])

# Shards of 50,000 rows and 10 columns.
growth <- data.frame(shards = c(20, 20, 200, 200), n = c(1000, 50000, 1000, 500000))
save_table(name = "shards-growth", for_each_case(growth, function(shards, n) {
  set.seed(1)
  write_shards(shards, 50000, 10)
  if (shards > 20) {
    return(c(on_workers(2, shard_files(shards), n)[-1], over_one_worker = NA, same_rows = NA))
  }
  median_of_seeds(function() {
    two <- on_workers(2, shard_files(shards), n)
    one <- on_workers(1, shard_files(shards), n)
    same <- same_rows(one$value, two$value)
    c(unlist(two[-1]), over_one_worker = two$seconds / one$seconds, same_rows = same)
  })
}))

# Twenty shards, in sequence, against the same table in memory.
cases <- expand.grid(n = c(100, 1500, 20000), columns = c(2, 10), rows = 1e5)[3:1]
save_table(name = "shards", for_each_case(cases, function(rows, columns, n) {
  x <- normal_table(rows, columns)
  energy <- energy_against(x)
  set.seed(1)
  in_memory <- timed(mmd_quantize(x, n))
  from_shards <- function(order) {
    parts <- split(order, gl(20, rows / 20))
    Map(function(part, file) saveRDS(x[part, ], file, compress = FALSE), parts, shard_files(20))
    run <- timed(mmd_quantize_shards(shard_files(20), n))
    picked <- order[(run$value$shard - 1) * rows / 20 + run$value$indices]
    c(E_ratio = energy(picked) / energy(in_memory$value$indices), seconds = run$seconds)
  }
  c(
    random = from_shards(seq_len(rows)), sorted = from_shards(order(x[, 1])),
    memory_seconds = in_memory$seconds
  )
}))
