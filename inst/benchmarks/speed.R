# Time beside twinning on small tables, beside the last release, and on two threads. It needs a
# machine that is otherwise idle, and the release's library in MMDQUANT_RELEASE.
source("common.R")

# The calls take turns, so that all meet the same noise.
median_seconds <- function(calls, times) {
  once <- function(call) {
    started <- Sys.time()
    call()
    as.double(Sys.time() - started, units = "secs")
  }
  apply(replicate(times, vapply(calls, once, 0)), 1L, stats::median)
}

pickers <- list(
  effort_0 = function(x, n) mmd_quantize(x, n, effort = 0)$indices,
  default = function(x, n) mmd_quantize(x, n)$indices, twinning = twinning_picker
)

small <- data.frame(
  case = c("normal", "mix2", "quakes", rep("normal", 5)),
  rows = c(200, 1000, 1000, 1000, 4000, 4000, 4000, 4000), columns = c(4, 2, 5, 10, 2, 2, 5, 10),
  n = c(20, 100, 100, 100, 50, 400, 200, 200)
)
save_table(name = "speed-small", for_each_case(small, function(case, rows, columns, n) {
  x <- if (case == "normal") normal_table(rows, columns) else case_table(case)
  energy <- energy_against(x)
  set.seed(1)
  c(
    E = vapply(pickers, function(pick) mean(replicate(10, energy(pick(x, n)))), 0),
    seconds = median_seconds(lapply(pickers, function(pick) function() pick(x, n)), 101)
  )
}))

own <- start_processes(2)
release <- start_processes(1, Sys.getenv("MMDQUANT_RELEASE"))

# Gives the processes a table, and an instruction set unless that is NA.
prepare <- function(processes, case, set = NA) {
  parallel::clusterCall(processes, use_case, case, set)
}

use_case <- function(case, set) {
  sets <- asNamespace("mmdquant")$C_instruction_sets
  .Call(sets, if (is.na(set)) .Call(sets, NULL)[1] else set)
  assign("case_rows", case_table(case), globalenv())
  own_picker()(get("case_rows")[1:500, ], 50)
}

run_case <- function(n, seed, threads) {
  set.seed(seed)
  timed(own_picker(threads = threads)(get("case_rows"), n))
}

# The rows that the first process picks, and the mean seconds of all.
run_on <- function(processes, n, seed, threads = 2) {
  runs <- parallel::clusterCall(processes, run_case, n, seed, threads)
  list(rows = runs[[1]]$value, seconds = mean(vapply(runs, `[[`, 0, "seconds")))
}

cases <- rbind(
  cbind(subset_cases, runs = rep(c(11, 5), c(4, 6)), set = NA),
  data.frame(case = "million", n = c(10000, 200000), runs = 3, set = NA),
  data.frame(case = "gauss512", n = c(100, 600), runs = 5, set = "avx2"),
  data.frame(case = "embeddings", n = c(100, 600), runs = 5, set = "avx2")
)
save_table(name = "speed-release", for_each_case(cases, function(case, n, runs, set) {
  x <- case_table(case)
  energy <- if (nrow(x) > 1e5) estimated_against(x) else energy_against(x)
  versions <- list(now = own[1], release = release)
  lapply(versions, prepare, case, set)
  found <- replicate(runs, simplify = FALSE, lapply(versions, run_on, n, sample.int(1e6, 1)))
  unlist(lapply(c(now = 1, release = 2), function(version) {
    c(
      E = mean(vapply(found, function(run) energy(run[[version]]$rows), 0)),
      seconds = stats::median(vapply(found, function(run) run[[version]]$seconds, 0))
    )
  }))
}))

# Two processes of one thread each show what the machine's two cores allow.
cases <- data.frame(
  case = c("letter", "letter", "diamonds", "million", "million"), n = c(200, 4000, 539, 1e4, 2e5),
  runs = c(5, 5, 5, 3, 3)
)
save_table(name = "speed-threads", for_each_case(cases, function(case, n, runs) {
  prepare(own, case)
  apply(MARGIN = 1L, FUN = stats::median, replicate(runs, c(
    one = run_on(own[1], n, 1, threads = 1)$seconds,
    side_by_side = run_on(own, n, 1, threads = 1)$seconds, two = run_on(own[1], n, 1)$seconds
  )))
}))
parallel::stopCluster(own)
parallel::stopCluster(release)
