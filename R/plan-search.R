# The plan of the stages that follow greedy: the lambda path, then its post-treatment. Penalties
# and temperatures are in units of the spacing between members, which C measures as it goes.

# In the order of the C enum `stage_kind`.
stage_kinds <- c(greedy = 0L, path = 1L, anneal = 2L, exchange = 3L)

# `work` is for each member. See `stage_plan` in src/search.h for the rest.
new_stage <- function(kind, work, rounds = 1, batch = 0, shortlist = 0, sweeps = 0, hot = 0,
                      cold = 0) {
  list(
    kind = stage_kinds[[kind]], work = work, rounds = rounds, batch = batch,
    shortlist = shortlist, sweeps = sweeps, hot = hot, cold = cold
  )
}

plan_search <- function(plan, costs, space, n, method, control) {
  scan <- plan$block * costs$scan
  if (length(control$lambda1 %||% 1) > 0) {
    plan$path <- plan_path(plan$seat_budget, space, n, method, control)
    steps <- length(plan$path$lambda1) * plan$path$iterations
    batch <- if (method == "stochastic") 32 else 8
    plan$stages$path <- new_stage("path", scan + 100 * steps, batch = batch, shortlist = 3)
  }
  smooth <- space$family %in% families[c("gaussian", "imq")]
  plan$stages <- c(plan$stages, plan_post_treatment(plan$seat_budget, scan, costs, smooth))
  plan
}

plan_path <- function(budget, space, n, method, control) {
  if (method == "stochastic" && space$family > families[["matern"]]) {
    abort(c(
      "{.arg method} cannot be {.val stochastic} here, as this kernel has no random features.",
      i = "Use {.val prox}, or the energy, Gaussian, IMQ or Matern kernel on a table."
    ))
  }
  steps <- clamp(round(sqrt(budget / 1500)), 2, 8)
  grid <- exp(seq(log(0.3), log(2), length.out = steps))
  list(
    relative = is.null(control$lambda1),
    lambda1 = if (is.null(control$lambda1)) grid else sort(control$lambda1) / space$unit,
    ratio = control$ratio %||% -1,
    iterations = control$max_iter %||% round(2.5 * steps),
    tolerance = control$tol %||% 0.01,
    features = if (method == "stochastic") control$features %||% 32 else 0
  )
}

# A full working set has 48 members with 23 replacements each, and takes 30 sweeps. Where members
# are so many that a few rounds of those cost too much, all three shrink.
plan_post_treatment <- function(budget, scan, costs, smooth) {
  full <- 30 * 48 * 24 * (0.1 + 0.5 * costs$rough)
  least <- 1 + 3 * min(costs$gain, 1) * (0.3 + 0.7 * costs$depth)
  ample <- min(1, budget / (least * full))
  rounds <- round(clamp(budget / (scan + full), least, 60 * costs$gain))
  shape <- list(
    batch = round(48 * ample^0.25), shortlist = ceiling(23 * ample^0.4),
    sweeps = ceiling(30 * ample^0.35)
  )
  work <- scan + ample * full
  hot <- if (smooth) 0.15 else 0.06
  list(
    anneal = do.call(new_stage, c(list("anneal", rounds * work, rounds, hot = hot, cold = hot / 9), shape)),
    exchange = do.call(new_stage, c(list("exchange", work, ceiling(rounds / 8)), shape))
  )
}
