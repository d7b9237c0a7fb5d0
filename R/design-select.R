# Designs on any target: select among points of it, then move them downhill.

selected_design <- function(job, host) {
  plan <- selection_plan(job)
  sample <- draw_target(
    job$target, plan$rows,
    least = min(plan$rows, max(1024, 8 * job$n)), patience = plan$patience,
    host = host_part(host, 0, 0.1)
  )
  bound <- bind_target(job$target, job$kernel, job$fixed, sample, job$scale, "fixed")
  bound <- c(bound, embed_sample(bound, host_part(host, 0.1, 0.3)))
  host <- host_part(host, 0.3, 1)
  movable <- movable_axes(job$target, sample, bound)
  found <- if (any(movable)) {
    select_and_move(job, plan, sample, bound, movable, host)
  } else {
    select_only(job, sample, bound, host)
  }
  list(runs = found, kernel = bound$space$kernel)
}

selection_plan <- function(job) {
  more <- sqrt(job$effort + 0.06)
  candidates <- max(2048, 16 * job$n)
  rows <- if (has_closed_form(job$target, job$kernel)) {
    candidates
  } else {
    sample_size(job$target, job$kernel, max(15000, 240 * job$n) * more, job$effort)
  }
  list(
    rows = max(rows, job$n * if (job$kernel$name == "function") 2 else 16), candidates = candidates,
    patience = 2^26 * more, work = 8e8 * (job$effort + 0.05), steps = 150 * more
  )
}

# The target's `embedding` at every row, and its `energy`.
embed_sample <- function(bound, host) {
  if (!is.null(bound$law)) {
    return(list(embedding = bound$law$embed(bound$space$values)$value, energy = bound$law$energy))
  }
  weights <- rep(c(0, 1 / length(bound$sample_rows)), lengths(bound[c("run_rows", "sample_rows")]))
  embed_request(new_request(0L, weights), bound$space, host)[c("embedding", "energy")]
}

# A coordinate may move if it is a continuous factor, and the domain is known beyond the sample.
movable_axes <- function(target, sample, bound) {
  if (is.null(bound$axes) || (target$kind == "sampler" && is.null(target$constraint))) {
    return(FALSE)
  }
  continuous_factors(target, sample)[bound$axes$column]
}

continuous_factors <- function(target, sample) {
  target$kind %in% c("uniform", "normal") | vapply(sample, function(column) {
    is.double(column) && !is.object(column) && any(column != round(column)) &&
      length(unique(column)) > 0.9 * length(column)
  }, NA, USE.NAMES = FALSE)
}

# The fixed runs and some rows of the sample, as a space with their `embedding`.
sample_part <- function(bound, rows) {
  rows <- c(bound$run_rows, bound$sample_rows[rows])
  space <- bound$space
  if (is.null(space$values)) {
    whole <- space
    space$rows <- length(rows)
    space$stored <- space_gram(whole, rows) / whole$gain + whole$offset
    space$callback <- NULL
  } else {
    space <- with_values(space, space$values[, rows, drop = FALSE])
  }
  list(space = space, embedding = bound$embedding[rows])
}

select_only <- function(job, sample, bound, host) {
  rows <- pick_runs(job, bound$space, bound$embedding, bound$energy, "prox", host)
  picked <- sample_part(bound, rows)
  take_runs(sample, rows[prefix_order(job, picked$space, picked$embedding, bound$energy, host)])
}

select_and_move <- function(job, plan, sample, bound, movable, host) {
  points <- bound$space$values[, bound$sample_rows, drop = FALSE]
  law <- bound$law %||% sample_law(with_values(bound$space, points), host)
  ranges <- factor_ranges(job$target, sample, bound$axes$column, movable)
  walls <- lapply(ranges, function(ends) (ends - bound$axes$centre) / bound$axes$spread)
  walls$movable <- movable
  pool <- sample_part(bound, seq_len(min(plan$candidates, nrow(sample))))
  new <- length(bound$run_rows) + seq_len(job$seats)
  pair <- sample_law(pool$space, host)$work / pool$space$rows
  step_work <- job$n * (law$work + job$n * pair) + 3e5
  steps <- ceiling(clamp(plan$work / step_work, plan$steps / 5, plan$steps))
  starts <- max(1, floor(plan$work / (steps * step_work + 2e6 * job$n)))
  job$effort <- min(job$effort, 1)
  best <- best_of(starts, host, function(host) {
    picking <- host_part(host, 0, 0.3)
    rows <- pick_runs(job, pool$space, pool$embedding, bound$energy, "prox", picking)
    start <- take_runs(sample, rows)
    decode <- function(values, runs = seq_along(rows)) {
      place_runs(take_runs(start, runs), values, bound$axes, movable, ranges)
    }
    if (!is.null(job$target$constraint)) {
      walls$allows <- function(values, runs) is_allowed(job$target, decode(values, runs))
    }
    picked <- sample_part(bound, rows)$space
    moved <- move_downhill(picked, new, law, walls, steps, host_part(host, 0.3, 1))
    c(moved, list(start = start, runs = decode(moved$space$values[, new, drop = FALSE])))
  })
  runs <- settle_runs(best$runs, best$start, job$target, sample, bound$axes$column[movable])
  embedding <- law$embed(best$space$values)$value
  take_runs(runs, prefix_order(job, best$space, embedding, bound$energy, host))
}

# The `lower` and `upper` end of each coordinate, in the user's units.
factor_ranges <- function(target, sample, columns, movable) {
  ends <- matrix(c(-Inf, Inf), 2L, length(columns))
  if (target$kind == "uniform") {
    ends <- rbind(target$lower, target$upper)[, columns, drop = FALSE]
  } else if (target$kind != "normal") {
    ends[, movable] <- vapply(sample[columns[movable]], range, numeric(2))
  }
  list(lower = ends[1, ], upper = ends[2, ])
}

# `runs` with their movable factors at the coordinates `values`.
place_runs <- function(runs, values, axes, movable, ranges) {
  values <- clamp(axes$centre + axes$spread * values, ranges$lower, ranges$upper)
  columns <- as.list(runs)
  columns[axes$column[movable]] <- lapply(which(movable), function(d) values[d, ])
  list2DF(columns)
}

# A quantile function may jump over values, so a factor that has one takes the nearest value drawn.
# A run that rounding has put across a boundary goes back to its start.
settle_runs <- function(runs, start, target, sample, columns) {
  for (j in if (target$kind == "marginals") columns) {
    drawn <- sort(sample[[j]])
    runs[[j]] <- drawn[findInterval(runs[[j]], drawn[-1] - diff(drawn) / 2) + 1L]
  }
  outside <- !is_allowed(target, runs)
  runs[outside, ] <- start[outside, ]
  runs
}
