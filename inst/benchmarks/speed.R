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

# The rows of each run, and the median seconds.
run_case <- function(case, n, runs, threads = 2, set = NA) {
  if (!is.na(set)) .Call(asNamespace("mmdquant")$C_instruction_sets, set)
  x <- case_table(case)
  pick <- own_picker(threads = threads)
  pick(x[1:500, ], 50)
  found <- lapply(seq_len(runs), function(seed) {
    set.seed(seed)
    timed(pick(x, n))
  })
  list(rows = lapply(found, `[[`, "value"), seconds = stats::median(sapply(found, `[[`, "seconds")))
}

cases <- rbind(
  cbind(subset_cases, runs = rep(c(21, 5), c(4, 6)), set = NA),
  data.frame(case = "million", n = c(10000, 200000), runs = 3, set = NA),
  data.frame(case = "gauss512", n = c(100, 600), runs = 5, set = "avx2"),
  data.frame(case = "embeddings", n = c(100, 600), runs = 5, set = "avx2")
)
save_table(name = "speed-release", for_each_case(cases, function(case, n, runs, set) {
  x <- case_table(case)
  energy <- if (nrow(x) > 1e5) estimated_against(x) else energy_against(x)
  summarise <- function(found) {
    c(E = mean(vapply(utils::head(found$rows, 5), energy, 0)), seconds = found$seconds)
  }
  c(
    now = summarise(in_process(run_case, case, n, runs, set = set)),
    release = summarise(in_release(run_case, case, n, runs, set = set))
  )
}))

# Two processes of one thread each show what the machine's two cores allow.
cases <- data.frame(
  case = c("letter", "letter", "diamonds", "million", "million"), n = c(200, 4000, 539, 1e4, 2e5),
  runs = c(9, 9, 9, 3, 3)
)
save_table(name = "speed-threads", for_each_case(cases, function(case, n, runs) {
  seconds <- function(run, ...) run(...)$seconds
  c(
    one = in_process(seconds, run_case, case, n, runs, threads = 1),
    side_by_side = in_process(seconds, run_case, case, n, runs, threads = 1, copies = 2),
    two = in_process(seconds, run_case, case, n, runs, threads = 2)
  )
}))
