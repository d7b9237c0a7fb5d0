# Points of a thin domain for a design, in far fewer trials than rejection takes. All the work is in
# the unit cube that the target is drawn from. A piece of the domain that no pilot point lies in or
# near can be missed, so mmd() keeps to draw_target(), which is unbiased.

# A domain is thin if the constraint allows less than this share of the points.
thin_share <- 1 / 32

# As draw_target(), but a thin domain gets at most `thin_rows` points, and the attribute `thin`.
draw_domain <- function(target, rows, least, patience, thin_rows = rows) {
  if (is.null(target$constraint) || target$kind == "sampler") {
    return(draw_target(target, rows, least, patience))
  }
  pilot <- draw_allowed(target, least / 2)
  if (pilot$share > thin_share) {
    return(draw_target(target, rows, least, patience))
  }
  rows <- min(rows, thin_rows)
  add_covered <- function(unit) {
    more <- draw_allowed(target, rows, least / 2, patience / 8, cover = cover_points(unit))
    rbind(more$unit, unit)
  }
  unit <- add_covered(pilot$unit)
  if (2 * nrow(unit) <= rows) {
    # Where points cannot move, as in a curved shell, more of them give a tighter cover.
    unit <- walk_copies(target, unit, rows, patience) %||% add_covered(unit)
  }
  points <- points_at(target, unit)$points
  structure(take_runs(points, seq_len(min(rows, nrow(unit)))), thin = TRUE)
}

# A list of sheared boxes around the rows of `unit`, each in a cell of its own within the cell from
# `lower` to `upper`. A cell is cut in two where that leaves clearly less volume in the end.
cover_points <- function(unit, lower = numeric(ncol(unit)), upper = rep(1, ncol(unit))) {
  whole <- list(sheared_box(unit, lower, upper))
  if (nrow(unit) < 24 + 12 * ncol(unit)) {
    return(whole)
  }
  halves <- function(j, cover) {
    cut <- mean(range(unit[, j]))
    below <- unit[, j] < cut
    c(
      cover(unit[below, , drop = FALSE], lower, replace(upper, j, cut)),
      cover(unit[!below, , drop = FALSE], replace(lower, j, cut), upper)
    )
  }
  one_box <- function(...) list(sheared_box(...))
  volumes <- vapply(seq_along(lower), function(j) sum(box_volumes(halves(j, one_box))), 0)
  parts <- halves(which.min(volumes), cover_points)
  if (sum(box_volumes(parts)) < 0.6 * box_volumes(whole)) parts else whole
}

box_volumes <- function(cover) vapply(cover, function(box) prod(diag(box$edges)), 0)

# The box `corner + u %*% edges`, for u in the unit cube. Each coordinate is bounded either by its
# range, or by that of its residual from a regression on the earlier ones. The fewer the points, the
# more the ranges are widened.
sheared_box <- function(unit, lower, upper) {
  dims <- ncol(unit)
  box <- list(corner = lower, edges = diag(upper - lower, dims), lower = lower, upper = upper)
  widened <- function(x, terms) range(x) + c(-1, 1) * diff(range(x)) * (0.2 + 4 * terms / length(x))
  for (j in seq_len(if (nrow(unit) >= 8L) dims else 0L)) {
    ends <- clamp(widened(unit[, j], 1), lower[j], upper[j])
    before <- seq_len(j - 1L)
    slopes <- numeric(j - 1L)
    if (j > 1L && nrow(unit) >= 4L * j) {
      fit <- stats::.lm.fit(cbind(1, unit[, before]), unit[, j])
      around <- fit$coefficients[1] + widened(fit$residuals, j)
      if (fit$rank == j && diff(around) < diff(ends) / 2) {
        ends <- around
        slopes <- fit$coefficients[-1]
      }
    }
    box$corner[j] <- ends[1] + sum(box$corner[before] * slopes)
    box$edges[, j] <- box$edges[, before, drop = FALSE] %*% slopes
    box$edges[j, j] <- diff(ends)
  }
  box
}

# Maps even points of the unit cube to even points of a cover. The first coordinate also chooses the
# box, and a point that leaves its box's cell is dropped.
into_cover <- function(unit, cover) {
  ends <- c(0, cumsum(proportions(box_volumes(cover))))
  owner <- findInterval(unit[, 1], ends, all.inside = TRUE)
  unit[, 1] <- (unit[, 1] - ends[owner]) / diff(ends)[owner]
  inside <- logical(nrow(unit))
  for (rows in split(seq_along(owner), owner)) {
    box <- cover[[owner[rows[1]]]]
    placed <- box$corner + crossprod(box$edges, t(unit[rows, , drop = FALSE]))
    inside[rows] <- colSums(placed < box$lower | placed > box$upper) == 0
    unit[rows, ] <- t(placed)
  }
  unit[inside, , drop = FALSE]
}

# A ball or a corner in many dimensions has no tight cover, but is easy to move in. Copies of the
# points redraw one coordinate at a time, and move if the new point is allowed, which keeps their
# law. The result is NULL if they hardly move.
walk_copies <- function(target, unit, rows, patience, sweeps = 6L) {
  dims <- ncol(unit)
  copies <- min(rows / nrow(unit) - 1, patience / 4 / (sweeps * dims * length(unit)))
  walkers <- unit[rep(seq_len(nrow(unit)), floor(copies)), , drop = FALSE]
  for (sweep in seq_len(sweeps * (copies >= 1))) {
    moves <- numeric(dims)
    for (j in seq_len(dims)) {
      before <- walkers[, j]
      walkers[, j] <- stats::runif(length(before))
      tried <- points_at(target, walkers)
      moved <- tried$rows[is_allowed(target, tried$points)]
      walkers[, j] <- replace(before, moved, walkers[moved, j])
      moves[j] <- length(moved) / length(before)
      count_work(20 * length(walkers))
    }
    if (min(moves) < 0.1) {
      return(NULL)
    }
  }
  rbind(unit, walkers)
}
