# The two routes to n rows of a table in shards. Each returns their `shard` and `indices`.
#
# Shards that each picked their own share would put their picks on top of each other's: with S
# alike shards in d dimensions, the squared MMD would be S^(1/d) times too large.

coreset_factor <- 16
gathered_rows <- 10000

# `asked_kernel` still has the user's bandwidth, which one region can settle as mmd() would.
pick_from_shards <- function(pool, sources, n, survey, config, asked_kernel) {
  sizes <- shard_sizes(sources)
  rows <- sum(sizes)
  if (rows > gathered_rows && coreset_factor * n <= rows / 4) {
    return(pick_from_coresets(pool, sources, n, config))
  }
  # More regions take less memory each, but more reading, and leave more error at their borders.
  regions <- min(ceiling(rows / max(sizes, gathered_rows)), max(4, min(n %/% 2000, 8)))
  if (regions > 1) {
    config$regions <- cut_regions(survey$bound, regions, config$seed)
    return(pick_in_regions(pool, sources, n, config))
  }
  config$kernel <- asked_kernel
  whole <- list(name = task_name(sources), sources = sources, n_pick = n, seed = config$seed)
  run_tasks(pool, solve_region, list(whole), config)[[1]]
}

pick_from_coresets <- function(pool, sources, n, config) {
  sizes <- shard_sizes(sources)
  total <- min(max(coreset_factor * n, 256 * length(sizes), 4096), sum(sizes) / 4)
  counts <- ceiling(total * sizes / sum(sizes))
  tasks <- with_field(sources, "count", counts)
  parts <- run_tasks(pool, reduce_shard, tasks, config)
  weights <- check_weights(rep(sizes / counts, counts), "weights", sum(counts))
  problem <- new_problem(bind_shard(join_values(parts), config), n, row_target(weights))
  chosen <- run_engine(problem, config$method, config$effort, config$control, config$seed, FALSE)$indices
  lapply(join_picks(parts), `[`, chosen)
}

pick_in_regions <- function(pool, sources, n, config) {
  counts <- do.call(cbind, run_tasks(pool, count_regions, sources, config))
  n_pick <- share_out(n, rowSums(counts))
  tasks <- lapply(which(n_pick > 0), function(region) {
    touched <- sources[counts[region, ] > 0]
    list(
      name = task_name(touched), sources = touched, region = region, n_pick = n_pick[region],
      seed = bitwXor(config$seed, region)
    )
  })
  join_picks(run_tasks(pool, solve_region, tasks, config))
}

task_name <- function(sources) vapply(sources, `[[`, "", "name")

join_picks <- function(parts) bind_columns(lapply(parts, `[`, c("shard", "indices")))

# Regions are slabs of equal mass across the direction along which the engine would cut a sample.
cut_regions <- function(bound, count, seed) {
  regions <- list(sample = bound, seed = seed, blur = 0)
  places <- region_places(bound$values, regions)
  regions$blur <- 1e-9 * if (any(places != 0)) mean(abs(places)) else 1
  places <- region_places(bound$values, regions)
  c(regions, list(cuts = stats::quantile(places, seq_len(count - 1) / count, names = FALSE)))
}

row_maxima <- function(values, rows) vapply(rows, function(row) max(values[row, ]), 0)

# The blur lets a cut pass through a heap of copies.
region_places <- function(values, regions) {
  places <- .Call(C_project_rows, regions$sample, values, regions$seed, context())
  places + regions$blur * (seq_len(ncol(values)) * sqrt(2)) %% 1
}

region_of <- function(values, regions) {
  findInterval(region_places(values, regions), regions$cuts) + 1L
}
