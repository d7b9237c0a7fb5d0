# Designs on the whole unit cube, by swaps within the columns of a Latin hypercube.

latin_design <- function(job) {
  target <- job$target
  dims <- length(target$names)
  held <- if (is.null(job$fixed)) matrix(0, dims, 0L) else to_unit(job$fixed, target, "fixed")
  new <- ncol(held) + seq_len(job$seats)
  cells <- do.call(rbind, lapply(seq_len(dims), function(j) open_cells(held[j, ], job$n)))
  levels <- from_unit(target, t(cells))
  places <- if (target$kind == "marginals") to_unit(levels, target, "target") else cells
  law <- cube_law(job$kernel$factors, dims)
  plan <- latin_plan(job$n, job$seats, dims, job$effort)
  best <- best_of(plan$starts, function() {
    ranks <- pair_columns(held, places, job$kernel, law, plan)
    bound <- bind_product(cbind(held, by_ranks(places, ranks)), job$kernel)
    # Moving within the middle of its cell, a run cannot come close to the next in any factor.
    room <- if (target$kind == "uniform") 0.25 / job$n else 0
    walls <- list(lower = bound$values[, new] - room, upper = bound$values[, new] + room)
    moved <- move_downhill(bound, new, law, walls, plan$steps * (room > 0))
    c(moved, list(ranks = ranks))
  })
  runs <- if (target$kind == "uniform") {
    from_unit(target, t(best$bound$values[, new, drop = FALSE]))
  } else {
    list2DF(Map(`[`, levels, asplit(best$ranks, 2L)))
  }
  order <- prefix_order(job, best$bound, law$embed(best$bound$values)$value, law$energy)
  list(runs = take_runs(runs, order), kernel = job$kernel)
}

# The middles of the n cells that are left when each held value has taken one. In one dimension the
# squared discrepancy is that of the sorted values from the middles, so the best choice is an
# isotonic regression.
open_cells <- function(held, n) {
  before <- seq_along(held)
  skipped <- if (length(held) > 0L) stats::isoreg(sort(held) * n + 0.5 - before)$yf
  taken <- before + clamp(round(as.double(skipped)), 0, n - length(held))
  (setdiff(seq_len(n), taken) - 0.5) / n
}

# Row j of the result has the values of row j of `places` in the order of column j of `ranks`.
by_ranks <- function(places, ranks) {
  matrix(places[cbind(c(col(ranks)), c(ranks))], nrow(places), byrow = TRUE)
}

column_orders <- function(x) matrix(apply(x, 2L, order), nrow(x))

# The rank of each new run in each column. The search starts from the ranks of Sobol points, which
# matters when there are too many runs to anneal them fully.
pair_columns <- function(held, places, kernel, law, plan) {
  holders <- column_orders(sobol_points(ncol(places), nrow(places)))
  if (min(dim(places)) > 1L) {
    bound <- bind_product(cbind(held, by_ranks(places, column_orders(holders))), kernel)
    plan$embedding <- cube_factors(kernel$factors, bound$values)
    plan$energy <- law$energy
    holders <- holders + ncol(held) - 1L
    holders <- .Call(C_anneal_columns, bound, plan, holders, new_seed(), context())
  }
  column_orders(holders)
}

latin_plan <- function(n, seats, dims, effort) {
  swaps <- 16 * seats
  round_work <- dims * (swaps * (25 + n / 4) + 2 * n^2)
  rounds <- max(4, 6e8 * (effort + 0.03) / round_work)
  enough <- 2000 * sqrt(effort + 0.03)
  starts <- clamp(floor(rounds / enough), 1, ceiling(seats * dims / 16 * (effort + 0.03)))
  list(
    starts = starts, rounds = ceiling(min(rounds / starts, 2 * enough)), swaps = swaps, hot = 0.1,
    cold = 0.01, steps = floor(min(40, 1e8 * (effort + 0.1) / (n^2 * dims)))
  )
}

# The result with the lowest `score`.
best_of <- function(starts, search) {
  best <- list(score = Inf)
  for (start in seq_len(starts)) {
    found <- search()
    if (found$score < best$score) {
      best <- found
    }
  }
  best
}
