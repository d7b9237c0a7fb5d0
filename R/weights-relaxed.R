# The relaxed problem: weights on all rows of a space, in place of a subset. It holds the `space`,
# the rows' own `weights`, and what C needs for K w - m: either `features` and the `target`, or the
# `embedding` and its mean `energy`, with the `gram` matrix if that is small. Penalties and
# tolerances are in the space's units here.

stored_gram_rows <- 2048L
newton_limit <- 4096L

solver_defaults <- list(
  gradient = list(max_iter = 20000L, tol = 1e-9),
  stochastic = list(max_iter = 2000L, tol = 1e-3),
  newton = list(max_iter = 2000L, tol = 1e-11)
)

new_relaxed <- function(space, weights, solver, control, host) {
  if (solver != "stochastic") {
    embedding <- space_embedding(space, weights = weights, host = host)
    relaxed <- exact_relaxed(space, embedding, weighted_mean(embedding, weights), host)
    return(c(relaxed, list(weights = weights)))
  }
  if (space$family > families[["matern"]]) {
    abort(c(
      "The stochastic solver needs random features, which this kernel does not have.",
      i = "Use the energy, Gaussian, IMQ or Matern kernel on a table, or another {.arg solver}."
    ))
  }
  list(
    space = space, weights = weights, features = control$features %||% 256L,
    target = weights %||% rep(1 / space$rows, space$rows)
  )
}

exact_relaxed <- function(space, embedding, energy, host) {
  gram <- if (space$rows <= stored_gram_rows) space_gram(space, host = host)
  list(space = space, embedding = embedding, energy = energy, gram = gram)
}

# The stochastic solver's residual is a share of the weight.
residual_unit <- function(space, solver) if (solver == "stochastic") 1 else space$unit

solver_settings <- function(space, solver, control, cap) {
  defaults <- solver_defaults[[solver]]
  tol <- if (!is.null(control$tol)) control$tol / residual_unit(space, solver)
  list(
    solver = solver, cap = cap, lambda1 = 0, lambda2 = 0,
    max_iter = control$max_iter %||% defaults$max_iter, tol = tol %||% defaults$tol
  )
}

# Returns `weights`, `iterations`, `residual` and `lambda1`.
solve_relaxed <- function(relaxed, settings, start, host) {
  if (settings$solver == "stochastic") {
    relaxed$seed <- new_seed()
  }
  if (settings$solver != "newton") {
    return(.Call(C_descent, relaxed$space, relaxed, settings, start, host))
  }
  check_newton_start(start, settings)
  if (settings$lambda2 > 0) {
    start <- tied_start(relaxed, settings, start, host_part(host, 0, 0))
  }
  .Call(C_newton, relaxed$space, relaxed, settings, start, host)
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
untied_start <- function(relaxed, settings, start, host) {
  untied <- replace(settings, "lambda2", 0)
  if (min(start) == max(start) || count_face(start, untied)[["free"]] > newton_limit) {
    return(start)
  }
  objective <- function(weights) {
    slope <- .Call(C_slope, relaxed$space, relaxed, weights, host)
    sum(weights * (slope - relaxed$embedding)) +
      penalty(weights, settings$lambda1, settings$lambda2)
  }
  other <- solve_relaxed(relaxed, untied, start, host)$weights
  if (objective(other) < objective(start)) other else start
}

# Newton ties two clusters at a time, and a proximal step ties many. Either kind of step costs
# about as much in all as one factorisation.
tied_start <- function(relaxed, settings, start, host) {
  if (is_small(relaxed$space) && is_convex(relaxed, settings, host)) {
    return(.Call(C_ties, relaxed$space, relaxed, settings, start, host))
  }
  start <- untied_start(relaxed, settings, start, host)
  settings$max_iter <- count_face(start, settings)[["free"]]^2 %/% (4 * length(start))
  .Call(C_descent, relaxed$space, relaxed, settings, start, host)$weights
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

relaxed_score <- function(relaxed, weights, host) {
  space <- relaxed$space
  measure <- list(rows = which(weights > 0), weights = weights[weights > 0])
  if (!is.null(relaxed$embedding)) {
    embedding <- relaxed$embedding[measure$rows]
    return(list(squared = exact_squared(space, measure, embedding, relaxed$energy, host), se = 0))
  }
  target <- list(rows = seq_len(space$rows), weights = relaxed$weights)
  if (is_small(space)) {
    return(exact_score(space, measure, target, host))
  }
  estimated_scores(space, list(measure), target, 4L, new_seed(), host)
}

# Small enough for the stochastic solver to look at every pair of rows once.
is_small <- function(space) space$rows <= newton_limit

# Whether lambda1 is at most the smallest eigenvalue of K on sums of zero. A factorisation decides
# it, and stops at the first rows that are too close. A large table counts as not convex.
is_convex <- function(relaxed, settings, host) {
  space <- relaxed$space
  if (settings$lambda1 == 0 || !is_small(space)) {
    return(settings$lambda1 == 0)
  }
  exact <- list(embedding = numeric(space$rows), gram = relaxed$gram)
  .Call(C_convex, space, exact, settings, host)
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
  rows <- relaxed$space$rows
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

default_start <- function(relaxed, settings, convex, host) {
  rows <- relaxed$space$rows
  if (convex && is.null(relaxed$weights)) {
    return(rep(1 / rows, rows))
  }
  sparse <- !convex && settings$solver != "stochastic"
  start <- uneven_start(relaxed, settings$cap, if (sparse) 1024 else Inf)
  if (sparse && settings$solver == "gradient" && settings$lambda2 > 0) {
    start <- untied_start(relaxed, settings, start, host)
  }
  start
}

subspace <- function(space, rows) {
  if (is.null(space$values)) {
    block <- function(a, b) space_gram(space, rows[a], rows[b])
    return(c(space[c("family", "unit", "kernel")], list(rows = length(rows), callback = block)))
  }
  space$values <- space$values[, rows, drop = FALSE]
  space$rows <- length(rows)
  space
}

# Far below this bound a penalty already decides everything; above it, sums could overflow.
in_space_units <- function(lambda, space) pmin(lambda / space$unit, 1e100)
