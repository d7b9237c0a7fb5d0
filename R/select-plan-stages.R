# The stages that follow greedy: the lambda path, then its post-treatment. Each has the fields of
# `stage_plan` in src/search/row_solver.h, and its `work` for each pick. Penalties and temperatures
# are in units of the spacing between members, which C measures as it goes.

plan_stages <- function(plan, costs, bound, method, control, limited) {
  scan <- plan$block * costs$scan
  path <- if (length(control$lambda1 %||% 1) > 0 && !limited) {
    list(path = plan_path_stage(plan_path(bound, method, control), plan$pick_budget, scan, costs))
  }
  stages <- c(path, plan_post_treatment(plan, scan, costs, is_smooth(bound)))
  if (limited) plan_multipliers(stages, scan) else lapply(stages, c, near = 0)
}

# The path cannot keep limits. In its place, short sweeps look for their multipliers. Results name
# that stage "prices".
plan_multipliers <- function(stages, scan) {
  quick <- function(stage, settings) {
    work <- scan * settings[["sweeps"]] / 2
    utils::modifyList(stage, c(as.list(settings), coverage = 1, work = work))
  }
  warm <- replace(stages$anneal, c("cold", "hot_spread"), c(stages$anneal$hot, 0))
  list(
    prices = quick(warm, tuning$limits$multipliers),
    anneal = c(stages$anneal, near = 0), exchange = quick(stages$exchange, tuning$limits$exchange)
  )
}

plan_path <- function(bound, method, control) {
  if (method == "stochastic" && !trait(bound$family, "features")) {
    abort(c(
      "{.arg method} cannot be {.val stochastic} here, as this kernel has no random features.",
      i = "Use {.val prox}, or the energy, Gaussian, IMQ or Matern kernel on a table."
    ))
  }
  first_order <- method == "stochastic" || isTRUE(control$ratio > 0)
  ends <- log(tuning$path$lambda1)
  grid <- exp(seq.int(ends[1], ends[2], length.out = if (first_order) 8 else 4))
  lambda1 <- if (is.null(control$lambda1)) grid else sort(control$lambda1) / bound$mmd_scale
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
  work <- scan + 4000 + 1500 * min(path$opening, 8) + 1000 * path$features * costs$f64
  coverage <- min(1, (if (path$features > 0) 1 else tuning$path$share) * budget / work)
  # The user's own grid or iterations may take far longer than the defaults.
  longer <- max(1, length(path$lambda1) * path$iterations / 160)
  c(tuning$path[c("batch", "shortlist")], list(
    path = path, work = longer * coverage * work, coverage = coverage, sweeps = 1, passes = 0,
    hot = 0, cold = 0, hot_spread = 0
  ))
}

# A gap, k(x, x) / 2 + k(y, y) / 2 - k(x, y), grows as the squared distance under a smooth kernel,
# and then breaks the triangle inequality. That also tells for a kernel whose formula is unknown.
is_smooth <- function(bound) {
  if (trait(bound$family, "smooth") || bound$family == "energy") {
    return(bound$family != "energy")
  }
  gram <- kernel_gram(bound, spread_rows(bound$rows, 32))
  gaps <- outer(diag(gram), diag(gram), `+`) / 2 - gram
  has_shortcut <- function(legs) any(gaps > 1.25 * outer(legs, legs, `+`) + 1e-9 * max(gaps))
  isTRUE(any(apply(gaps, 2L, has_shortcut)))
}

# Where members are so many that a few sweeps of full working sets cost too much, the sets shrink.
plan_post_treatment <- function(plan, scan, costs, smooth) {
  ends <- tuning$anneal
  set <- if (smooth) ends[, 3] else ends[, 1]^(1 - costs$depth) * ends[, 2]^costs$depth
  set <- as.vector(set, "list")
  budget <- set$work * plan$pick_budget
  batch <- min(set$batch, plan$block / plan$pick_candidates)
  shortlist <- max(5, min(plan$pick_candidates / 2, set$shortlist, tuning$most_listed / batch - 1))
  full <- set$passes * (tuning$draw + batch * (shortlist + 1) * (0.07 + 0.05 * costs$scan))
  # With few candidates for each pick, in many dimensions, a second visit finds little.
  thorough <- plan$pick_candidates > 8 || costs$depth < 0.5
  least <- 1 + 1.4 * min(costs$gain, 1) * (0.1 + 0.9 * costs$depth) * thorough
  ample <- min(1, budget / (least * full), if (!smooth) costs$gain^0.4)
  # A few picks settle early, and the best of many sweeps is then worth more.
  most <- set$sweeps * costs$gain * if (smooth) 1 else min(max(40 / batch, 1), 4)
  sweeps <- round(min(max(budget / (scan + full), least), max(1, most)))
  shape <- list(
    batch = round(set$batch * ample^0.2), shortlist = ceiling(shortlist * ample^0.3),
    passes = ceiling(set$passes * ample^0.45)
  )
  work <- scan + ample * full
  # The annealing ends downhill already, so a further sweep must be cheap or follow a short search.
  spare <- (sweeps == 1 && thorough) || sweeps > 4
  coverage <- if (spare) 1 else tuning$least_coverage
  list(
    anneal = c(
      shape, work = sweeps * work, sweeps = sweeps, coverage = 1,
      set[c("hot", "cold", "hot_spread")]
    ),
    exchange = c(
      shape, work = coverage * work, sweeps = ceiling(sweeps / 4), coverage = coverage,
      hot = 0, cold = 0, hot_spread = 0
    )
  )
}
