# The plan of the stages that follow greedy: the lambda path, then its post-treatment. Penalties
# and temperatures are in units of the spacing between members, which C measures as it goes.

# In the order of the C enum `stage_kind`.
stage_kinds <- c(greedy = 0L, path = 1L, anneal = 2L, exchange = 3L)

# `work` is for each member. See `stage_plan` in src/search/search.h for the rest.
new_stage <- function(kind, work, rounds = 1, batch = 0, shortlist = 0, coverage = 1, sweeps = 0,
                      hot = 0, cold = 0) {
  list(
    kind = stage_kinds[[kind]], work = work, rounds = rounds, batch = batch,
    shortlist = shortlist, coverage = coverage, sweeps = sweeps, hot = hot, cold = cold
  )
}

plan_search <- function(plan, costs, bound, method, control) {
  scan <- plan$block * costs$scan
  if (length(control$lambda1 %||% 1) > 0) {
    plan$path <- plan_path(bound, method, control)
    plan$stages$path <- plan_path_stage(plan$path, plan$seat_budget, scan, costs)
  }
  smooth <- trait(bound$family, "smooth")
  plan$stages <- c(plan$stages, plan_post_treatment(plan$seat_budget, scan, costs, smooth))
  plan
}

plan_path <- function(bound, method, control) {
  if (method == "stochastic" && !trait(bound$family, "features")) {
    abort(c(
      "{.arg method} cannot be {.val stochastic} here, as this kernel has no random features.",
      i = "Use {.val prox}, or the energy, Gaussian, IMQ or Matern kernel on a table."
    ))
  }
  first_order <- method == "stochastic" || isTRUE(control$ratio > 0)
  grid <- exp(seq(log(0.3), log(2), length.out = if (first_order) 8 else 4))
  lambda1 <- if (is.null(control$lambda1)) grid else sort(control$lambda1) / bound$unit
  list(
    lambda1 = lambda1,
    relative = is.null(control$lambda1),
    # Newton needs exact gradients, and is quick only without lambda2.
    opening = if (first_order) length(lambda1) else 1,
    ratio = control$ratio %||% -1,
    iterations = control$max_iter %||% 20,
    tolerance = control$tol %||% 0.01,
    features = if (method == "stochastic") control$features %||% 32 else 0
  )
}

# A path that is cut short earns nothing, so a small budget goes to fewer working sets instead.
plan_path_stage <- function(path, budget, scan, costs) {
  work <- scan + 4000 + 1500 * min(path$opening, 8) + 1000 * path$features * costs$exact
  coverage <- min(1, (if (path$features > 0) 1 else 0.15) * budget / work)
  new_stage("path", coverage * work, batch = 8, shortlist = 3, coverage = coverage)
}

# A full working set has 48 members with 23 replacements each, and takes 30 sweeps. Where members
# are so many that a few rounds of those cost too much, all three shrink.
plan_post_treatment <- function(budget, scan, costs, smooth) {
  full <- 30 * 48 * 24 * (0.1 + 0.5 * costs$rough)
  least <- 1 + 3 * min(costs$gain, 1) * (0.1 + 0.9 * costs$depth)
  ample <- min(1, budget / (least * full))
  rounds <- round(clamp(budget / (scan + full), least, 60 * costs$gain))
  bath <- function(kind, ...) {
    new_stage(
      kind, ...,
      batch = round(48 * ample^0.25), shortlist = ceiling(23 * ample^0.4),
      sweeps = ceiling(30 * ample^0.35)
    )
  }
  work <- scan + ample * full
  hot <- if (smooth) 0.15 else 0.06
  list(
    anneal = bath("anneal", rounds * work, rounds, hot = hot, cold = hot / 9),
    exchange = bath("exchange", work, ceiling(rounds / 8))
  )
}
