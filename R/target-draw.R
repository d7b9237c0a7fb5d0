# Points of a target, as data frames in the user's units. Users' functions are called only here.

# A domain must hold one in `rarest_share` of the points tried, once `pilot_trials` have been.
rarest_share <- 20000
pilot_trials <- 2^20

# `rows` points, or as few as `least` where a constraint has taken `patience` coordinates to test.
# Every prefix of them is spread evenly. Unless `random`, they are the same at each call.
draw_target <- function(target, rows, least = rows, patience = 2^26, random = TRUE) {
  if (is.null(target$constraint)) {
    return(draw_free(target, rows, 0, random))
  }
  kept <- list()
  found <- tried <- 0
  batch <- min(rows, 4096)
  repeat {
    points <- draw_free(target, batch, tried, random)
    kept <- c(kept, list(points[is_allowed(target, points), , drop = FALSE]))
    found <- found + nrow(kept[[length(kept)]])
    tried <- tried + batch
    check_share(found, tried)
    done <- max(found / rows, min(found / least, tried * ncol(points) / patience))
    if (done >= 1) {
      return(take_runs(stack_runs(kept), seq_len(min(rows, found))))
    }
    count_work(50 * batch * ncol(points))
    batch <- power_of_two(min((rows - found) * tried / (found + 1), 2^19 / ncol(points)))
  }
}

check_share <- function(found, tried) {
  if (tried >= pilot_trials && found < tried / rarest_share) {
    abort(c(
      "The domain is {if (found == 0) 'empty, or ' else ''}too small to sample.",
      x = "{.arg constraint} allowed {found} of the {plain_number(tried)} points tried.",
      i = "It must allow 1 in {plain_number(rarest_share)}. Check it, or narrow the ranges."
    ))
  }
}

draw_free <- function(target, rows, skip, random) {
  if (target$kind == "sampler") {
    return(sampler_rows(target, rows))
  }
  from_unit(target, sobol_points(rows, length(target$names), skip, random))
}

# A row for each point. The first point of the plain sequence is a corner, and is passed over.
sobol_points <- function(rows, dims, skip = 0, random = TRUE) {
  points <- if (random) {
    qrng::sobol(rows, dims, "digital.shift")
  } else {
    qrng::sobol(rows, dims, skip = skip + 1)
  }
  dim(points) <- c(rows, dims)
  points
}

# Quantile functions are never asked for a probability nearer to 0 or 1 than this.
least_probability <- 2^-32

from_unit <- function(target, unit) {
  if (target$kind != "uniform") {
    unit <- clamp(unit, least_probability, 1 - least_probability)
  }
  if (target$kind == "normal") {
    axes <- principal_axes(target$correlation)
    unit <- stats::qnorm(unit) %*% (t(axes$vectors) * sqrt(axes$values))
  }
  columns <- lapply(seq_along(target$names), function(j) {
    switch(target$kind,
      uniform = target$lower[j] + unit[, j] * (target$upper[j] - target$lower[j]),
      normal = target$mean[j] + unit[, j] * target$spread[j],
      marginals = margin_values(target$margins[[j]], target$names[j], unit[, j])
    )
  })
  list2DF(stats::setNames(columns, target$names))
}

principal_axes <- function(covariance) {
  axes <- eigen(covariance, symmetric = TRUE)
  axes$values[axes$values < 1e-14 * axes$values[1]] <- 0
  axes
}

margin_values <- function(margin, name, p) {
  if (!is.function(margin)) {
    return(margin[ceiling(p * length(margin))])
  }
  values <- call_user(margin, name, p)
  if (!is.numeric(values) || length(values) != length(p)) {
    abort(c(
      "The quantile function {.arg {name}} must return a number for each probability.",
      x = "For {length(p)} of them it returned {describe(values)}.",
      i = "Wrap it in {.fn Vectorize}, or give levels as a vector."
    ), "callback")
  }
  bad <- which(!is.finite(values))[1]
  if (!is.na(bad)) {
    abort(c(
      "The quantile function {.arg {name}} must return finite numbers.",
      x = "At {p[bad]} it returned {values[bad]}."
    ), "callback")
  }
  rising <- as.double(values)[order(p)]
  if (any(cummax(rising) - rising > 1e-4 * max(abs(rising), 0))) {
    abort(c(
      "The quantile function {.arg {name}} must never fall as the probability rises.",
      i = "Give a function such as {.fn qnorm}, not {.fn dnorm} or {.fn rnorm}."
    ), "callback")
  }
  as.vector(values)
}

sampler_rows <- function(target, rows) {
  drawn <- call_user(target$draw, "draw", as.integer(rows))
  if (!is_tabular(drawn) || NROW(drawn) != rows || NCOL(drawn) == 0L) {
    abort(c(
      "{.code draw(m)} must return a matrix or a data frame with {.var m} rows.",
      x = "For {plain_number(rows)} it returned {describe(drawn)}, with {NROW(drawn)} row{?s}."
    ), "callback")
  }
  drawn <- plain_runs(drawn, "draw(m)", "callback")
  if (!is.null(target$names) && !identical(vapply(drawn, is.numeric, NA), target$numeric)) {
    abort("{.code draw(m)} must return columns of the same names and types each time.", "callback")
  }
  drawn
}

# A sampler's factors are known only once it has drawn.
with_names <- function(target) {
  if (is.null(target$names)) {
    target$numeric <- vapply(sampler_rows(target, 16L), is.numeric, NA)
    target$names <- names(target$numeric)
  }
  target
}

is_allowed <- function(target, points) {
  if (is.null(target$constraint)) {
    return(rep(TRUE, nrow(points)))
  }
  allowed <- call_user(target$constraint, "constraint", points)
  if (!is.logical(allowed) || length(allowed) != nrow(points)) {
    abort(c(
      "{.arg constraint} must return one `TRUE` or `FALSE` for each row.",
      x = "For {nrow(points)} row{?s} it returned {describe(allowed)}.",
      i = "It gets a data frame of {.var {names(points)}}. Use `&` and `|`, not `&&` or `all()`."
    ), "callback")
  }
  if (anyNA(allowed)) {
    abort(c(
      "{.arg constraint} must not return `NA`.",
      x = "It did at {describe_run(points, which(is.na(allowed))[1])}.",
      i = "Return `FALSE` where a point is not allowed."
    ), "callback")
  }
  as.vector(allowed)
}

describe_run <- function(runs, row) {
  toString(paste(names(runs), "=", vapply(runs[row, , drop = FALSE], format, "")), width = 200)
}
