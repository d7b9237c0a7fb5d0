# The one engine behind subsets, splits, thinning, designs and shards.

# n rows of a bound kernel that match its `weights`. A row's role is its stratum, from 0, if it may
# be picked, or else one of the two below; NULL `roles` puts all rows in one stratum. `seats` has
# the rows to pick from each stratum, which are at most its candidates; with the fixed rows they
# make n. A target that is not the rows themselves is given by its `embedding` at every row, its
# `energy`, and the `single_draw` squared MMD. With an embedding the table is never cut up.
new_request <- function(n, weights = NULL, roles = NULL, seats = n, embedding = NULL,
                        energy = NULL, single_draw = NULL) {
  list(
    n = n, weights = weights, roles = if (!is.null(roles)) as.integer(roles),
    seats = as.integer(seats), embedding = embedding, energy = energy, single_draw = single_draw
  )
}

ineligible_role <- -1L
fixed_role <- -2L

# Adds the embedding of the rows' own target, which several requests can then share.
embed_request <- function(request, bound) {
  if (is.null(request$embedding)) {
    request$embedding <- mean_embedding(bound, weights = request$weights)
    request$energy <- weighted_mean(request$embedding, request$weights)
  }
  request
}

# Returns `indices`, `mmd`, `mmd_se`, `equivalent_n` and `stages`. With `scored = FALSE` it returns
# the indices alone, and saves the time of scoring them.
run_engine <- function(bound, request, method = "prox", effort = 1, control = mmd_control(),
                       seed = new_seed(), scored = TRUE) {
  started <- seconds_now()
  inverted <- method != "greedy" && is_invertible(request, bound)
  asked <- if (inverted) invert_request(request, bound) else request
  plan <- make_plan(bound, asked, method, effort, control)
  expect_work(plan$work)
  if (plan$direct && asked$n > 0) {
    asked <- embed_request(asked, bound)
  }
  embedded <- seconds_now() - started
  found <- if (sum(asked$seats) > 0) {
    seed <- if (method == "greedy") 0L else seed
    ranged <- in_range(bound)
    scaled <- asked
    scaled$embedding <- if (plan$direct) asked$embedding * (bound$unit / ranged$unit)
    .Call(C_select_rows, ranged, scaled, plan, seed, context()) %||% abort(c(
      "The search found no row to pick, as the kernel's values are too large to compare.",
      i = "Rescale the kernel, the weights or the data."
    ), "range")
  } else {
    list(rows = matrix(0L, 0L, 1L), seconds = 0)
  }
  fixed <- which(asked$roles == fixed_role)
  subsets <- lapply(seq_along(found$seconds), function(stage) c(fixed, found$rows[, stage]))
  indices <- subsets[[length(subsets)]]
  if (inverted) {
    indices <- which(tabulate(indices, bound$rows) == 0L)
  } else if (method != "greedy") {
    indices <- sort(indices, method = "radix")
  }
  if (!scored) {
    return(list(indices = indices))
  }
  score <- lapply(score_subsets(bound, asked, subsets, seed), `*`, (asked$n / request$n)^2)
  single_draw <- asked$single_draw %||%
    single_draw_squared(bound, asked$weights, asked$energy)
  found$seconds[1] <- found$seconds[1] + embedded
  report <- report_stages(score, names(plan$stages), found$seconds, single_draw, bound)
  c(list(indices = indices), report)
}

# With equal weights, the rows left out match the whole exactly as well as the rows taken do, up to
# a factor. So the smaller of the two is searched for.
is_invertible <- function(request, bound) {
  2 * request$n > bound$rows && is.null(request$weights) && is.null(request$single_draw) &&
    min(request$roles, 0L) == 0L
}

invert_request <- function(request, bound) {
  roles <- request$roles
  sizes <- if (is.null(roles)) bound$rows else tabulate(roles + 1L, length(request$seats))
  request$seats <- as.integer(sizes - request$seats)
  request$n <- sum(request$seats)
  request
}

score_subsets <- function(bound, request, subsets, seed) {
  if (request$n == 0) {
    return(list(squared = 0, se = 0))
  }
  measures <- lapply(subsets, function(rows) list(rows = rows))
  if (is.null(request$embedding)) {
    return(estimated_scores(bound, measures, list(weights = request$weights), 1L, seed))
  }
  squared <- vapply(measures, function(measure) {
    exact_squared(bound, measure, request$embedding[measure$rows], request$energy)
  }, 0)
  list(squared = squared, se = 0 * squared)
}

report_stages <- function(score, stages, seconds, single_draw, bound) {
  last <- length(seconds)
  root <- root_score(score, bound)
  list(
    mmd = root$mmd[last], mmd_se = root$se[last],
    equivalent_n = if (score$squared[last] > 0) single_draw / score$squared[last] else Inf,
    stages = list2DF(list(stage = stages[seq_len(last)], mmd = root$mmd, seconds = seconds))
  )
}
