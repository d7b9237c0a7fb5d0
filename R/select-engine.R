# The one engine behind subsets, splits, thinning, designs and shards.

# n rows of a space that match its `weights`. A row's role is its stratum, from 0, if it may be
# picked, or else one of the two below; NULL `roles` puts all rows in one stratum. `seats` has the
# rows to pick from each stratum, which are at most its candidates; with the fixed rows they make
# n. A target that is not the rows themselves is given by its `embedding` at every row, its
# `energy`, and the `single_draw` squared MMD. With an embedding the table is never cut up.
new_request <- function(n, weights = NULL, roles = NULL, seats = n, embedding = NULL,
                        energy = NULL, single_draw = NULL) {
  list(
    n = n, weights = weights, roles = if (!is.null(roles)) as.integer(roles),
    seats = as.integer(seats), embedding = embedding, energy = energy, single_draw = single_draw
  )
}

bystander_role <- -1L
fixed_role <- -2L

# Adds the embedding of the rows' own target, which several requests can then share.
embed_request <- function(request, space, host) {
  if (is.null(request$embedding)) {
    request$embedding <- space_embedding(space, weights = request$weights, host = host)
    request$energy <- weighted_mean(request$embedding, request$weights)
  }
  request
}

# Returns `indices`, `mmd`, `mmd_se`, `equivalent_n` and `stages`. With `scored = FALSE` it returns
# the indices alone, and saves the time of scoring them.
run_engine <- function(space, request, method = "prox", effort = 1, control = mmd_control(),
                       host = new_host(control), seed = new_seed(), scored = TRUE) {
  started <- seconds_now()
  inverted <- method != "greedy" && is_invertible(request, space)
  asked <- if (inverted) invert_request(request, space) else request
  plan <- make_plan(space, asked, method, effort, control)
  if (plan$direct && asked$n > 0) {
    asked <- embed_request(asked, space, host_part(host, 0, plan$before))
  }
  embedded <- seconds_now() - started
  found <- if (sum(asked$seats) > 0) {
    seed <- if (method == "greedy") 0L else seed
    .Call(C_select_rows, space, asked, plan, seed, host_part(host, plan$before, 0.97))
  } else {
    list(rows = matrix(0L, 0L, 1L), seconds = 0)
  }
  fixed <- which(asked$roles == fixed_role)
  subsets <- lapply(seq_along(found$seconds), function(stage) c(fixed, found$rows[, stage]))
  indices <- subsets[[length(subsets)]]
  if (inverted) {
    indices <- which(tabulate(indices, space$rows) == 0L)
  } else if (method != "greedy") {
    indices <- sort(indices, method = "radix")
  }
  if (!scored) {
    return(list(indices = indices))
  }
  host <- host_part(host, 0.97, 1)
  score <- lapply(score_subsets(space, asked, subsets, seed, host), `*`, (asked$n / request$n)^2)
  single_draw <- asked$single_draw %||%
    single_draw_squared(space, asked$weights, asked$energy, host)
  found$seconds[1] <- found$seconds[1] + embedded
  report <- report_stages(score, names(plan$stages), found$seconds, single_draw, space)
  c(list(indices = indices), report)
}

# With equal weights, the rows left out match the whole exactly as well as the rows taken do, up to
# a factor. So the smaller of the two is searched for.
is_invertible <- function(request, space) {
  2 * request$n > space$rows && is.null(request$weights) && is.null(request$single_draw) &&
    min(request$roles, 0L) == 0L
}

invert_request <- function(request, space) {
  roles <- request$roles
  sizes <- if (is.null(roles)) space$rows else tabulate(roles + 1L, length(request$seats))
  request$seats <- as.integer(sizes - request$seats)
  request$n <- sum(request$seats)
  request
}

score_subsets <- function(space, request, subsets, seed, host) {
  if (request$n == 0) {
    return(list(squared = 0, se = 0))
  }
  measures <- lapply(subsets, function(rows) list(rows = rows))
  if (is.null(request$embedding)) {
    return(estimated_scores(space, measures, list(weights = request$weights), 1L, seed, host))
  }
  squared <- vapply(measures, function(measure) {
    exact_squared(space, measure, request$embedding[measure$rows], request$energy, host)
  }, 0)
  list(squared = squared, se = 0 * squared)
}

report_stages <- function(score, stages, seconds, single_draw, space) {
  last <- length(seconds)
  root <- root_score(score, space)
  list(
    mmd = root$mmd[last], mmd_se = root$se[last],
    equivalent_n = if (score$squared[last] > 0) single_draw / score$squared[last] else Inf,
    stages = list2DF(list(stage = stages[seq_len(last)], mmd = root$mmd, seconds = seconds))
  )
}
