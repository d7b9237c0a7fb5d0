# The plan: how much work goes where. Work is counted in nanoseconds of a nominal processor, never
# measured, so a seed gives the same rows however busy the machine is.

# In the order of the C enum `stage_kind`.
stage_kinds <- c(greedy = 0L, path = 1L, anneal = 2L, exchange = 3L)

new_stage <- function(kind, rounds = 1, batch = 0, shortlist = 0, sweeps = 0, hot = 0, cold = hot / 10, work = 1) {
  list(
    kind = stage_kinds[[kind]], rounds = rounds, batch = batch, shortlist = shortlist,
    sweeps = sweeps, hot = hot, cold = cold, share = work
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
    stages$anneal <- new_stage("anneal", (if (rows < 2000) 50 else 8) * effort + 1, 32, 15, 20, 0.08)
    stages$path <- new_stage("path", 1, 64, 1, 5)
    stages$exchange <- new_stage("exchange", 2, 32, 15, 10)
  }
  for (name in names(stages)) stages[[name]]$share <- 1 / length(stages)
  plan <- list(
    direct = direct, before = 0.3, sample = if (!direct && sample < rows) sample else 0,
    block = block, landmarks = if (direct) 0 else 64, lanes = 8, setup = 0.3, stages = stages,
    path = path_plan(space, method, control)
  )
  getOption("mmdquant.tune", identity)(plan)
}

path_plan <- function(space, method, control) {
  list(
    lambda1 = c(exp(seq(log(0.25), log(2), length.out = 12)), 8, 16, 64), relative = TRUE,
    ratio = -1, iterations = 20, tolerance = 1e-2,
    features = if (method == "stochastic") 64 else 0
  )
}
