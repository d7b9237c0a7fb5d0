# Designs on any target: select among points of it, then move them downhill.

selected_design <- function(job) {
  plan <- selection_plan(job)
  sample <- draw_target(
    job$target, plan$rows,
    least = min(plan$rows, max(1024, 8 * job$n)), patience = plan$patience
  )
  setup <- bind_target(job$target, job$kernel, job$fixed, sample, job$scale, "fixed")
  setup <- c(setup, embed_sample(setup))
  movable <- movable_axes(job$target, sample, setup)
  found <- if (any(movable)) {
    select_and_move(job, plan, sample, setup, movable)
  } else {
    select_only(job, sample, setup)
  }
  list(runs = found, kernel = setup$bound$kernel)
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
embed_sample <- function(setup) {
  if (!is.null(setup$law)) {
    return(list(embedding = setup$law$embed(setup$bound$values)$value, energy = setup$law$energy))
  }
  weights <- rep(c(0, 1 / length(setup$sample_rows)), lengths(setup[c("run_rows", "sample_rows")]))
  target <- embed_target(row_target(weights), setup$bound)
  list(embedding = target$embedding, energy = target$norm2)
}

# A coordinate may move if it is a continuous factor, and the domain is known beyond the sample.
movable_axes <- function(target, sample, setup) {
  if (is.null(setup$axes) || (target$kind == "sampler" && is.null(target$constraint))) {
    return(FALSE)
  }
  continuous_factors(target, sample)[setup$axes$column]
}

continuous_factors <- function(target, sample) {
  target$kind %in% c("uniform", "normal") | vapply(sample, function(column) {
    is.double(column) && !is.object(column) && any(column != round(column)) &&
      length(unique(column)) > 0.9 * length(column)
  }, NA, USE.NAMES = FALSE)
}

# The fixed runs and some rows of the sample, as a bound kernel with their `embedding`.
sample_part <- function(setup, rows) {
  rows <- c(setup$run_rows, setup$sample_rows[rows])
  bound <- setup$bound
  bound <- if (is.null(bound$values)) {
    bound_rows(bound, rows)
  } else {
    with_values(bound, bound$values[, rows, drop = FALSE])
  }
  list(bound = bound, embedding = setup$embedding[rows])
}

select_only <- function(job, sample, setup) {
  rows <- pick_runs(job, setup$bound, setup$embedding, setup$energy, "prox")
  picked <- sample_part(setup, rows)
  take_runs(sample, rows[prefix_order(job, picked$bound, picked$embedding, setup$energy)])
}

select_and_move <- function(job, plan, sample, setup, movable) {
  points <- setup$bound$values[, setup$sample_rows, drop = FALSE]
  law <- setup$law %||% sample_law(with_values(setup$bound, points))
  ranges <- factor_ranges(job$target, sample, setup$axes$column, movable)
  walls <- lapply(ranges, function(ends) (ends - setup$axes$centre) / setup$axes$spread)
  walls$movable <- movable
  pool <- sample_part(setup, seq_len(min(plan$candidates, nrow(sample))))
  new <- length(setup$run_rows) + seq_len(job$seats)
  pair <- sample_law(pool$bound)$work / pool$bound$rows
  step_work <- job$n * (law$work + job$n * pair) + 3e5
  steps <- ceiling(clamp(plan$work / step_work, plan$steps / 5, plan$steps))
  starts <- max(1, floor(plan$work / (steps * step_work + 2e6 * job$n)))
  job$effort <- min(job$effort, 1)
  best <- best_of(starts, function() {
    rows <- pick_runs(job, pool$bound, pool$embedding, setup$energy, "prox")
    start <- take_runs(sample, rows)
    decode <- function(values, runs = seq_along(rows)) {
      place_runs(take_runs(start, runs), values, setup$axes, movable, ranges)
    }
    if (!is.null(job$target$constraint)) {
      walls$allows <- function(values, runs) is_allowed(job$target, decode(values, runs))
    }
    picked <- sample_part(setup, rows)$bound
    moved <- move_downhill(picked, new, law, walls, steps)
    c(moved, list(start = start, runs = decode(moved$bound$values[, new, drop = FALSE])))
  })
  runs <- settle_runs(best$runs, best$start, job$target, sample, setup$axes$column[movable])
  embedding <- law$embed(best$bound$values)$value
  take_runs(runs, prefix_order(job, best$bound, embedding, setup$energy))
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
