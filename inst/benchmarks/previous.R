# This version beside an earlier one, in one run, and beside its own portable instruction set.
#   Rscript previous.R LIBRARY [PATTERN]
# LIBRARY holds the earlier mmdquant. PATTERN picks kinds of case, and then nothing is saved.
source("common.R")
arguments <- commandArgs(trailingOnly = TRUE)

versions <- parallel::makePSOCKcluster(3)
invisible(parallel::clusterApply(versions, list(arguments[1], NULL, NULL), function(library) {
  loadNamespace("mmdquant", lib.loc = library)
}))
invisible(parallel::clusterEvalQ(versions[3], {
  .Call(asNamespace("mmdquant")$C_instruction_sets, "portable")
}))

# Runs on one version's process, and returns row numbers.
pick <- function(seed, shards) {
  set.seed(seed)
  gc()
  started <- Sys.time()
  rows <- if (is.null(shards)) {
    suppressMessages(do.call(mmdquant::mmd_quantize, get("call_arguments")))$indices
  } else {
    given <- get("call_arguments")
    parts <- split(seq_len(nrow(given$x)), shards)
    q <- mmdquant::mmd_quantize_shards(parts, given$n, function(rows) given$x[rows, ])
    c(0, cumsum(lengths(parts)))[q$shard] + q$indices
  }
  list(rows = rows, seconds = as.double(Sys.time() - started, units = "secs"))
}

# `own` has this version's arguments, if they differ.
compare <- function(kind, case, x, n, ..., seeds = 5, shards = NULL, on = 1:2, own = NULL,
                    energy = energy_against(x)) {
  if (length(arguments) > 1 && !grepl(arguments[2], kind)) {
    return(NULL)
  }
  place <- list2env(list(call_arguments = list(x = x, n = n, ...)))
  parallel::clusterExport(versions[on], "call_arguments", place)
  if (!is.null(own)) {
    parallel::clusterExport(versions[2], "call_arguments", list2env(list(call_arguments = own)))
  }
  runs <- sapply(seq_len(seeds), simplify = "array", function(seed) {
    sapply(on, function(version) {
      run <- parallel::clusterCall(versions[version], pick, seed, shards)[[1]]
      c(energy(run$rows), run$seconds)
    })
  })
  energies <- exp(rowMeans(log(runs[1, , ])))
  seconds <- apply(runs[2, , ], 1, stats::median)
  data.frame(
    kind, case, n,
    E = energies[2], E_ratio = energies[2] / energies[1], seconds = seconds[2],
    time_ratio = seconds[2] / seconds[1]
  )
}

each_subset_case <- function(kind, ...) {
  do.call(rbind, Map(function(case, n) {
    compare(kind, case, case_table(case), n, ...)
  }, subset_cases$case, subset_cases$n))
}

grouped <- function(groups, sizes, columns, share, strata = FALSE) {
  set.seed(1)
  group <- rep(seq_len(groups), sample(sizes, groups, TRUE))
  x <- normal_table(groups, columns)[group, ] + stats::rnorm(length(group) * columns, sd = 0.5)
  case <- sprintf("%d groups of %d to %d, %d columns", groups, min(sizes), max(sizes), columns)
  compare(
    "groups", case, x, round(share * length(group)),
    groups = group, strata = if (strata) x[, 1] > 1, seeds = 10
  )
}

sharded <- function(columns, n) {
  case <- paste("normal, 60,000 by", columns)
  compare("shards", case, normal_table(6e4, columns), n, shards = rep(1:6, each = 1e4))
}

# The earlier version has no `target`, so it gets both tables in one.
shifted <- function(rows, columns, n) {
  x <- normal_table(rows, columns)
  target <- normal_table(rows / 2, columns, seed = 5)
  target[, 1] <- target[, 1] + 0.5
  candidate <- rep(c(TRUE, FALSE), c(rows, rows / 2))
  compare(
    "target", sprintf("normal, %d by %d", rows, columns), rbind(x, target), n,
    weights = 1 - candidate, eligible = candidate, scale = FALSE, seeds = 3,
    own = list(x = x, n = n, target = target, scale = FALSE), energy = energy_to(x, target)
  )
}

table <- rbind(
  each_subset_case("subsets"),
  compare("large", "normal, 100,000 by 2", normal_table(1e5, 2), 20000, seeds = 3),
  compare("large", "normal, 100,000 by 10", normal_table(1e5, 10), 1000, seeds = 3),
  grouped(100, 5:30, 4, 0.25), grouped(400, 2:10, 2, 0.2, TRUE), grouped(3000, 1:8, 5, 0.2),
  grouped(2000, 5:15, 3, 0.3, TRUE), grouped(150, 100:200, 6, 0.2), grouped(20000, 1:3, 2, 0.002),
  sharded(2, 300), sharded(10, 300), sharded(2, 6000), sharded(10, 6000),
  shifted(2000, 5, 100), shifted(1e5, 2, 200), shifted(1e5, 10, 1000),
  each_subset_case("portable", seeds = 10, on = 2:3)
)
parallel::stopCluster(versions)

geometric_mean <- function(values) exp(mean(log(values)))
if (length(arguments) == 1) save_table(table, "previous") else print(table, digits = 3)
print(stats::aggregate(cbind(E_ratio, time_ratio) ~ kind, table, geometric_mean), digits = 4)
