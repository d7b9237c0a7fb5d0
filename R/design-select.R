# Designs on any target: select among points of it, then move them downhill.

selected_design <- function(spec) {
  plan <- selection_plan(spec)
  sample <- draw_domain(
    spec$target, plan$rows,
    least = min(plan$rows, max(1024, 8 * spec$n)), patience = plan$patience,
    thin_rows = max(plan$candidates, 240 * spec$n * sqrt(spec$effort))
  )
  setup <- bind_target(spec$target, spec$kernel, spec$fixed, sample, spec$scale, "fixed")
  setup <- c(setup, embed_sample(setup))
  movable <- movable_axes(spec$target, sample, setup)
  if (any(movable)) {
    runs <- select_and_move(spec, plan, sample, setup, movable)
  } else {
    rows <- pick_among(spec, setup, seq_len(nrow(sample)), "prox")
    runs <- take_runs(sample, rows[pick_among(spec, setup, rows, "greedy")])
  }
  domain <- take_runs(sample, seq_len(min(domain_rows, nrow(sample))))
  list(runs = runs, kernel = setup$bound$kernel, domain = domain)
}

selection_plan <- function(spec) {
  more <- sqrt(spec$effort + 0.06)
  candidates <- max(2048, 16 * spec$n)
  rows <- if (has_closed_form(spec$target, spec$kernel, spec$scale)) {
    candidates
  } else {
    sample_size(spec$target, spec$kernel, max(15000, 240 * spec$n) * more, spec$effort)
  }
  list(
    rows = max(rows, spec$n * if (spec$kernel$name == "function") 2 else 16),
    candidates = candidates, patience = 2^26 * more, work = 8e8 * (spec$effort + 0.05),
    steps = 150 * more
  )
}

# The target's embedding at every row, as `embedded`, and its `norm2`.
embed_sample <- function(setup) {
  exact <- setup$closed_form
  if (!is.null(exact)) {
    return(list(embedded = exact$at(setup$bound$values)$value, norm2 = exact$norm2))
  }
  weights <- rep(c(0, 1 / length(setup$sample_rows)), lengths(setup[c("run_rows", "sample_rows")]))
  target <- embed_target(row_target(weights), setup$bound)
  list(embedded = target$embedding, norm2 = target$norm2)
}

# A coordinate may move if it is a continuous factor, and the domain is known beyond the sample.
movable_axes <- function(target, sample, setup) {
  if (is.null(setup$axes) || (target$kind == "sampler" && is.null(target$constraint))) {
    return(FALSE)
  }
  continuous_factors(target, sample)[setup$axes$column]
}

continuous_factors <- function(target, sample) {
  if (target$kind == "mixture") {
    return(target$upper > target$lower)
  }
  target$kind %in% c("uniform", "normal") | vapply(sample, function(column) {
    is.double(column) && !is.object(column) && any(column != round(column)) &&
      length(unique(column)) > 0.9 * length(column)
  }, NA, USE.NAMES = FALSE)
}

# The engine's picks among some `rows` of the sample, given the fixed runs.
pick_among <- function(spec, setup, rows, method) {
  rows <- c(setup$run_rows, setup$sample_rows[rows])
  pick_runs(spec, bound_rows(setup$bound, rows), setup$embedded[rows], setup$norm2, method)
}

select_and_move <- function(spec, plan, sample, setup, movable) {
  embedding <- setup$closed_form %||% sample_embedding(bound_part(setup$bound, setup$sample_rows))
  ranges <- factor_ranges(spec$target, sample, setup$axes, movable)
  bounds <- lapply(ranges, function(ends) (ends - setup$axes$centre) / setup$axes$spread)
  bounds$movable <- movable
  bounds$along <- equality_projector(sample, setup$axes, movable)
  new <- length(setup$run_rows) + seq_len(spec$n_new)
  step_work <- spec$n * (embedding$work + spec$n * gradient_work(setup$bound)) + 3e5
  steps <- ceiling(clamp(plan$work / step_work, plan$steps / 5, plan$steps))
  starts <- max(1, floor(plan$work / (steps * step_work + 2e6 * spec$n)))
  if (isTRUE(attr(sample, "thin"))) {
    # Nearly every step is blocked there, and the search for a way round costs several steps.
    starts <- ceiling(starts / 8)
  }
  spec$effort <- min(spec$effort, 1)
  best <- best_of(starts, function() {
    rows <- pick_among(spec, setup, seq_len(min(plan$candidates, nrow(sample))), "prox")
    start <- take_runs(sample, rows)
    decode <- function(values, runs = seq_along(rows)) {
      place_runs(take_runs(start, runs), values, setup$axes, movable, ranges)
    }
    if (!is.null(spec$target$constraint)) {
      bounds$allows <- function(values, runs) is_allowed(spec$target, decode(values, runs))
    }
    picked <- bound_part(setup$bound, c(setup$run_rows, setup$sample_rows[rows]))
    moved <- move_downhill(picked, new, embedding, bounds, steps)
    c(moved, list(start = start, runs = decode(moved$bound$values[, new, drop = FALSE])))
  })
  runs <- settle_runs(best$runs, best$start, spec$target, sample, setup$axes, movable)
  take_runs(runs, pick_runs(spec, best$bound, best$embedded, setup$norm2, "greedy"))
}

# The `lower` and `upper` end of each coordinate, in the user's units or as probabilities.
factor_ranges <- function(target, sample, axes, movable) {
  ends <- matrix(c(-Inf, Inf), 2L, length(movable))
  if (!is.null(target$lower)) {
    ends <- rbind(target$lower, target$upper)[, axes$column, drop = FALSE]
  } else if (!is.null(axes$quantiles)) {
    ends[] <- c(least_probability, 1 - least_probability)
  } else if (target$kind != "normal") {
    ends[, movable] <- vapply(sample[axes$column[movable]], range, numeric(2))
  }
  list(lower = ends[1, ], upper = ends[2, ])
}

# The matrix that projects a step onto the directions that keep every linear equality of the sample,
# or NULL if it has none. An equality may involve numbers that do not move.
equality_projector <- function(sample, axes, movable) {
  varies <- vapply(sample, function(x) is.numeric(x) && any(x != x[1]), NA)
  if (sum(varies) < 2L || !is.null(axes$quantiles)) {
    return(NULL)
  }
  centred <- scale(t(run_values(sample[varies])), scale = FALSE)
  sizes <- apply(abs(centred), 2L, max)
  found <- svd(sweep(centred, 2L, sizes, "/"), nu = 0L)
  flat <- found$v[, found$d < 1e-6 * found$d[1], drop = FALSE]
  if (ncol(flat) == 0L) {
    return(NULL)
  }
  at <- match(axes$column, which(varies))
  moving <- which(movable & !is.na(at))
  involved <- svd(flat[at[moving], , drop = FALSE])
  normals <- matrix(0, length(movable), sum(involved$d > 1e-9))
  normals[moving, ] <- involved$u[, involved$d > 1e-9] * (axes$spread[moving] / sizes[at[moving]])
  diag(as.double(movable), length(movable)) - tcrossprod(qr.Q(qr(normals, LAPACK = TRUE)))
}

# `runs` with their movable factors at the coordinates `values`.
place_runs <- function(runs, values, axes, movable, ranges) {
  values <- clamp(axes$centre + axes$spread * values, ranges$lower, ranges$upper)
  columns <- as.list(runs)
  columns[axes$column[movable]] <- lapply(which(movable), function(d) {
    if (is.null(axes$quantiles)) {
      return(values[d, ])
    }
    margin_values(axes$quantiles[[d]], names(runs)[d], values[d, ])
  })
  list2DF(columns)
}

# A quantile function may jump over values, so a factor that has one takes the nearest value drawn.
# A run that rounding has put across a boundary goes back to its start.
settle_runs <- function(runs, start, target, sample, axes, movable) {
  for (j in if (target$kind == "marginals" && is.null(axes$quantiles)) axes$column[movable]) {
    drawn <- sort(sample[[j]])
    runs[[j]] <- drawn[findInterval(runs[[j]], drawn[-1] - diff(drawn) / 2) + 1L]
  }
  if (target$kind == "mixture") {
    runs <- as_runs(keep_total(run_values(runs), target), target)
  }
  outside <- !is_allowed(target, runs)
  runs[outside, ] <- start[outside, ]
  runs
}
