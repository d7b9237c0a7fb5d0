# The two routes to n rows of a table in shards. Each returns their `shard` and `indices`.
#
# Shards that each picked their own share would put their picks on top of each other's: with S
# alike shards in d dimensions, the squared MMD would be S^(1/d) times too large.

coreset_factor <- 16
gathered_rows <- 10000

# `asked_kernel` still has the user's bandwidth, which one region can settle as mmd() would.
pick_from_shards <- function(pool, sources, n, survey, job, asked_kernel) {
  sizes <- shard_sizes(sources)
  rows <- sum(sizes)
  if (rows > gathered_rows && coreset_factor * n <= rows / 4) {
    return(pick_from_coresets(pool, sources, n, job))
  }
  # More regions take less memory each, but more reading, and leave more error at their borders.
  regions <- min(ceiling(rows / max(sizes, gathered_rows)), max(4, min(n %/% 2000, 8)))
  if (regions > 1) {
    job$regions <- cut_regions(survey$bound, regions)
    return(pick_in_regions(pool, sources, n, job))
  }
  job$kernel <- asked_kernel
  whole <- list(name = task_name(sources), sources = sources, seats = n, seed = job$seed)
  run_tasks(pool, solve_region, list(whole), job)[[1]]
}

pick_from_coresets <- function(pool, sources, n, job) {
  sizes <- shard_sizes(sources)
  total <- min(max(coreset_factor * n, 256 * length(sizes), 4096), sum(sizes) / 4)
  counts <- ceiling(total * sizes / sum(sizes))
  tasks <- with_field(sources, "count", counts)
  parts <- run_tasks(pool, reduce_shard, tasks, job)
  request <- new_request(n, check_weights(rep(sizes / counts, counts), "weights", sum(counts)))
  chosen <- run_engine(
    bind_shard(join_values(parts), job), request, job$method, job$effort, job$control, job$seed,
    scored = FALSE
  )$indices
  lapply(join_picks(parts), `[`, chosen)
}

pick_in_regions <- function(pool, sources, n, job) {
  counts <- do.call(cbind, run_tasks(pool, count_regions, sources, job))
  seats <- share_out(n, rowSums(counts))
  tasks <- lapply(which(seats > 0), function(region) {
    touched <- sources[counts[region, ] > 0]
    list(
      name = task_name(touched), sources = touched, region = region, seats = seats[region],
      seed = bitwXor(job$seed, region)
    )
  })
  join_picks(run_tasks(pool, solve_region, tasks, job))
}

task_name <- function(sources) vapply(sources, `[[`, "", "name")

join_picks <- function(parts) bind_columns(lapply(parts, `[`, c("shard", "indices")))

# Regions are slabs of equal mass across a direction in which the sample is wide. A few power
# iterations leave that direction oblique, so that only copies of a row tie.
cut_regions <- function(bound, count) {
  coded <- nrow(bound$values) - length(bound$mismatch) + seq_along(bound$mismatch)
  gain <- rep(1, nrow(bound$values))
  gain[coded] <- sqrt(bound$mismatch) / pmax(row_maxima(bound$values, coded), 1)
  centred <- (bound$values - rowMeans(bound$values)) * gain
  direction <- sqrt(seq_along(gain) + 1)
  for (iteration in 1:3) {
    pulled <- drop(centred %*% crossprod(centred, direction))
    direction <- direction / max(abs(direction)) / 10 + pulled / max(abs(pulled), 1e-300)
  }
  regions <- list(direction = direction * gain)
  places <- colSums(bound$values * regions$direction)
  regions$blur <- 1e-9 * if (any(places != 0)) mean(abs(places)) else 1
  places <- region_places(bound$values, regions)
  c(regions, list(cuts = stats::quantile(places, seq_len(count - 1) / count, names = FALSE)))
}

row_maxima <- function(values, rows) vapply(rows, function(row) max(values[row, ]), 0)

# The blur lets a cut pass through a heap of copies.
region_places <- function(values, regions) {
  colSums(values * regions$direction) + regions$blur * (seq_len(ncol(values)) * sqrt(2)) %% 1
}

region_of <- function(values, regions) {
  findInterval(region_places(values, regions), regions$cuts) + 1L
}
