# The relaxed problem: weights on all rows of a bound kernel, in place of a subset. It holds the
# `bound`, the rows' own `weights`, and what C needs for K w - m: either `features` and the
# `target`, or the `embedding` and its mean `energy`, with the `gram` matrix if that is small.
# Penalties and tolerances are in the bound kernel's units here.

stored_gram_rows <- 2048L
newton_limit <- 4096L

solver_defaults <- list(
  gradient = list(max_iter = 20000L, tol = 1e-9),
  stochastic = list(max_iter = 2000L, tol = 1e-3),
  newton = list(max_iter = 2000L, tol = 1e-11)
)

new_relaxed <- function(bound, weights, solver, control) {
  if (solver != "stochastic") {
    embedding <- mean_embedding(bound, weights = weights)
    relaxed <- exact_relaxed(bound, embedding, weighted_mean(embedding, weights))
    return(c(relaxed, list(weights = weights)))
  }
  if (!trait(bound$family, "features")) {
    abort(c(
      "The stochastic solver needs random features, which this kernel does not have.",
      i = "Use the energy, Gaussian, IMQ or Matern kernel on a table, or another {.arg solver}."
    ))
  }
  list(
    bound = bound, weights = weights, features = control$features %||% 256L,
    target = weights %||% rep(1 / bound$rows, bound$rows)
  )
}

exact_relaxed <- function(bound, embedding, energy) {
  gram <- if (bound$rows <= stored_gram_rows) kernel_gram(bound)
  list(bound = bound, embedding = embedding, energy = energy, gram = gram)
}

# The stochastic solver's residual is a share of the weight.
residual_unit <- function(bound, solver) if (solver == "stochastic") 1 else bound$unit

solver_settings <- function(bound, solver, control, cap) {
  defaults <- solver_defaults[[solver]]
  tol <- if (!is.null(control$tol)) control$tol / residual_unit(bound, solver)
  list(
    solver = solver, cap = cap, lambda1 = 0, lambda2 = 0,
    max_iter = control$max_iter %||% defaults$max_iter, tol = tol %||% defaults$tol
  )
}

# Returns `weights`, `iterations`, `residual` and `lambda1`.
solve_relaxed <- function(relaxed, settings, start) {
  if (settings$solver == "stochastic") {
    relaxed$seed <- new_seed()
  }
  if (settings$solver != "newton") {
    return(.Call(C_descent, relaxed$bound, relaxed, settings, start, context()))
  }
  check_newton_start(start, settings)
  if (settings$lambda2 > 0) {
    start <- tied_start(relaxed, settings, start)
  }
  .Call(C_newton, relaxed$bound, relaxed, settings, start, context())
}

check_newton_start <- function(start, settings) {
  free <- count_face(start, settings)[["free"]]
  if (free > newton_limit) {
    abort(c(
      "The Newton solver can move at most {plain_number(newton_limit)} weights at once.",
      x = "It would start with {plain_number(free)}.",
      i = "Raise {.arg lambda1}, give a sparser {.arg start}, or use {.code solver = \"gradient\"}."
    ), "size")
  }
}

# With any lambda2, equal weights are a local minimum, and a rough start easily falls into it. So
# the solution without lambda2 takes its place, if that is lower.
untied_start <- function(relaxed, settings, start) {
  untied <- replace(settings, "lambda2", 0)
  if (min(start) == max(start) || count_face(start, untied)[["free"]] > newton_limit) {
    return(start)
  }
  objective <- function(weights) {
    slope <- .Call(C_weight_gradient, relaxed$bound, relaxed, weights, context())
    sum(weights * (slope - relaxed$embedding)) +
      penalty(weights, settings$lambda1, settings$lambda2)
  }
  other <- solve_relaxed(relaxed, untied, start)$weights
  if (objective(other) < objective(start)) other else start
}

# Newton ties two clusters at a time, and a proximal step ties many. Either kind of step costs
# about as much in all as one factorisation.
tied_start <- function(relaxed, settings, start) {
  if (is_small(relaxed$bound) && is_convex(relaxed, settings)) {
    return(.Call(C_ties, relaxed$bound, relaxed, settings, start, context()))
  }
  start <- untied_start(relaxed, settings, start)
  settings$max_iter <- count_face(start, settings)[["free"]]^2 %/% (4 * length(start))
  .Call(C_descent, relaxed$bound, relaxed, settings, start, context())$weights
}

penalty <- function(weights, lambda1, lambda2) {
  lambda2 * clustered_penalty(weights) - lambda1 * sum(weights^2)
}

# With lambda2, equal weights move as one.
count_face <- function(weights, settings) {
  positive <- weights[weights > 0]
  free <- positive[positive < settings$cap]
  c(
    positive = length(positive), capped = length(positive) - length(free),
    free = length(if (settings$lambda2 > 0) unique(free) else free)
  )
}

# Rounding error sets a floor under the residual, which grows with the penalties.
has_converged <- function(found, settings) {
  penalties <- found$lambda1 + settings$lambda2 * length(found$weights)
  found$residual <= max(settings$tol, 1e-13 * penalties)
}

relaxed_score <- function(relaxed, weights) {
  bound <- relaxed$bound
  measure <- list(rows = which(weights > 0), weights = weights[weights > 0])
  if (!is.null(relaxed$embedding)) {
    embedding <- relaxed$embedding[measure$rows]
    return(list(squared = exact_squared(bound, measure, embedding, relaxed$energy), se = 0))
  }
  target <- list(rows = seq_len(bound$rows), weights = relaxed$weights)
  if (is_small(bound)) {
    return(exact_score(bound, measure, target))
  }
  estimated_scores(bound, list(measure), target, 4L, new_seed())
}

# Small enough for the stochastic solver to look at every pair of rows once.
is_small <- function(bound) bound$rows <= newton_limit

# Whether lambda1 is at most the smallest eigenvalue of K on sums of zero. A factorisation decides
# it, and stops at the first rows that are too close. A large table counts as not convex.
is_convex <- function(relaxed, settings) {
  bound <- relaxed$bound
  if (settings$lambda1 == 0 || !is_small(bound)) {
    return(settings$lambda1 == 0)
  }
  exact <- list(embedding = numeric(bound$rows), gram = relaxed$gram)
  .Call(C_convex, bound, exact, settings, context())
}

inform_convex <- function(lambda1) {
  inform(c(
    "{.code lambda1 = {signif(lambda1, 3)}} is in the convex range, where it makes nothing sparse.",
    i = "With equal row weights the solution is uniform. Raise {.arg lambda1}, or give {.arg size}."
  ))
}

# Equal weights are stationary for every lambda1, so the start is a fifth off the rows' own
# weights. On a large table only a spread of `count` rows has any, which keeps the products cheap.
uneven_start <- function(relaxed, cap, count = Inf) {
  rows <- relaxed$bound$rows
  count <- max(count, ceiling(2 / cap))
  start <- relaxed$weights %||% rep(1, rows)
  if (count < rows) {
    start <- tabulate(spread_rows(rows, count, relaxed$weights), rows)
  }
  start <- start * stats::runif(rows, 0.8, 1.2)
  onto_simplex(start / sum(start), cap)
}

# Rounding must not lift the zeros of a start that is feasible already.
onto_simplex <- function(start, cap) if (max(start) > cap) apply_prox(start, 0, cap) else start

default_start <- function(relaxed, settings, convex) {
  rows <- relaxed$bound$rows
  if (convex && is.null(relaxed$weights)) {
    return(rep(1 / rows, rows))
  }
  sparse <- !convex && settings$solver != "stochastic"
  start <- uneven_start(relaxed, settings$cap, if (sparse) 1024 else Inf)
  if (sparse && settings$solver == "gradient" && settings$lambda2 > 0) {
    start <- untied_start(relaxed, settings, start)
  }
  start
}

# Far below this bound a penalty already decides everything; above it, sums could overflow.
in_bound_units <- function(lambda, bound) pmin(lambda / bound$unit, 1e100)
