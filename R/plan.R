# The plan: how much work goes where. Work is counted in nanoseconds of a nominal processor, never
# measured, so a seed gives the same rows however busy the machine is.

# In the order of the C enum `stage_kind`.
stage_kinds <- c(greedy = 0L, path = 1L, anneal = 2L, exchange = 3L)

new_stage <- function(kind, rounds = 1, batch = 0, shortlist = 0, sweeps = 0, work = 1) {
  list(
    kind = stage_kinds[[kind]], rounds = rounds, batch = batch, shortlist = shortlist,
    sweeps = sweeps, share = work
  )
}

make_plan <- function(space, request, method, effort, control) {
  rows <- space$rows
  cost <- pair_work(space)
  whole <- method == "greedy" || !is.null(request$embedding) || is.null(space$values)
  direct <- whole || rows^2 / 2 * cost < 1.3e9
  block <- if (direct) rows else 4000
  sample <- max(128 * request$n, 30000)
  stages <- list(greedy = new_stage("greedy"))
  if (method != "greedy") {
    small <- block <= 2048
    stages$path <- new_stage("path", 1, 64, 1)
    stages$anneal <- if (small) new_stage("anneal", 100 * (effort + 0.1)) else new_stage("anneal", 10 * effort + 1, 32, 7, 10)
    stages$exchange <- new_stage("exchange", 3, if (small) 0 else 32, 7, 10)
  }
  for (name in names(stages)) stages[[name]]$share <- 1 / length(stages)
  plan <- list(
    direct = direct, before = 0.3, sample = if (!direct && sample < rows) sample else 0,
    block = block, landmarks = if (direct) 0 else 64, lanes = 8, setup = 0.3, stages = stages,
    path = path_plan(space, method, control), hot = 0.15, cold = 0.015
  )
  getOption("mmdquant.tune", identity)(plan)
}

path_plan <- function(space, method, control) {
  list(
    lambda1 = c(exp(seq(log(0.5), log(4), length.out = 12)), 8, 16, 64), relative = TRUE,
    ratio = -1, iterations = 20, tolerance = 1e-2,
    features = if (method == "stochastic") 64 else 0
  )
}
