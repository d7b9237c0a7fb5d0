# The margins' terms, which a search adds to the energy kernel where that is nearly blind: each
# column's own distribution, the distance from the centre, and the first two moments. Their formula
# is in src/simd/formula.h.
#
# A bound kernel has them as its field `margins`. Its values, products and point gradients then
# include them; its random features do not. Scores use the bound kernel without them.

# inst/benchmarks/margins.R judges these.
margin_tuning <- list(
  # Each term's mean over all pairs of rows, as a share of the mean distance; roughly so for the
  # means and the moments. More of a term lowers its own error, and raises E.
  columns = 0.18, radius = 0.07, means = 0.18, moments = 0.23,
  # The least radius, as a share of the root mean square. It keeps the moments' term smooth.
  lift = 0.1,
  # A column that is nearly constant, or rows that lie nearly on a sphere, have a tiny mean gap.
  # Their weight is then at most about this many times that of normal rows.
  most_gain = 5,
  # Past this many coordinates only the radius has a term, as the others gain little. Sparse rows
  # must be made dense for those, which pays up to `most_sparse`.
  most_columns = 200, most_sparse = 64,
  # Past these many columns, the error of other blocks, and that of a presample, is passed on only
  # for the means, the radius and the categories. The rest would take more time than it earns.
  brief = 64, brief_presample = 16,
  # The work of a kernel value with all the terms, relative to one without.
  work = 1.6,
  # The rows from which mean gaps and knots are taken.
  sample = 512,
  # Whitened rows get their own columns back as further coordinates, shrunk so that no distance
  # changes.
  shrink = 2^-12
)

# The terms that suit the rows with these `weights`, or NULL for none. `strength` multiplies them,
# and NULL stands for 1. They may be used on up to `rows` rows at once.
margin_terms <- function(bound, weights = NULL, strength = NULL, rows = bound$rows) {
  strength <- strength %||% 1
  if (strength == 0 || bound$family != "energy") {
    return(NULL)
  }
  set <- margin_tuning
  terms <- margin_layout(bound, rows)
  bound <- in_layout(bound, terms)
  sample <- spread_rows(bound$rows, set$sample, weights)
  moments <- .Call(C_point_moments, bound, weights, sample[1], context())
  sample <- bound_rows(bound, sample)
  numeric <- seq_along(moments$centre)
  coded <- length(numeric) + seq_along(bound$mismatch)
  differ <- vapply(coded, function(d) chance_to_differ(bound$values[d, sample$index]), 0)
  spreads <- sqrt(c(moments$variance, bound$mismatch * differ / 2))
  spread <- sqrt(sum(spreads^2))
  # Any smaller spread is lost in single precision.
  if (spread < 1e-12) {
    return(NULL)
  }
  distance <- -weighted_mean(mean_embedding(sample, spread_rows(sample$rows, set$sample / 2)))
  distance <- max(distance, sqrt(2) * spread / set$most_gain)
  terms[c("centre", "lift")] <- list(moments$centre, set$lift * spread)
  lines <- sorted_columns(cbind(
    if (terms$by_column) t(bound$values[numeric, sample$index, drop = FALSE] - terms$centre),
    .Call(C_point_radii, sample, terms, context())
  ))
  gaps <- mean_gaps(lines)
  # Normal rows in d columns have a mean distance of about sqrt(pi d) mean gaps of the radius.
  radius <- min(distance / gaps[length(gaps)], set$most_gain * sqrt(pi) * sum(spreads) / spread)
  gains <- list(radius = radius, means = 1 / distance, moments = 1 / (sqrt(2) * spread))
  if (terms$by_column) {
    gains$columns <- distance * column_gains(bound, spreads, c(gaps[numeric], differ), terms$axes)
  }
  # On a line the energy distance is the column's own already, and misses only a long tail's mean.
  if (nrow(bound$values) == 1L) {
    set[c("columns", "radius", "moments")] <- 0
  }
  for (name in names(gains)) {
    terms[[name]] <- strength * set[[name]] * gains[[name]]
  }
  columns <- nrow(terms$axes) %||% length(numeric)
  terms$brief <- columns > set$brief
  terms$brief_presample <- columns > set$brief_presample
  terms$knots <- line_knots(if (terms$brief) lines[, length(gaps), drop = FALSE] else lines)
  terms
}

# Whether the terms go `by_column`, and for whitened rows the `axes` that give the columns back.
margin_layout <- function(bound, rows) {
  dims <- nrow(bound$values)
  if (!is_dense(bound)) {
    return(list(by_column = dims <= margin_tuning$most_sparse && dims <= dense_cells / rows))
  }
  rotation <- bound$feature_map$rotation
  axes <- if (length(rotation) > 1L && dims + ncol(rotation) <= margin_tuning$most_columns) {
    parts <- svd(rotation)
    margin_tuning$shrink * parts$v %*% (t(parts$u) / parts$d)
  }
  list(by_column = dims <= margin_tuning$most_columns, axes = axes)
}

# The same distances, in the coordinates that the terms need.
in_layout <- function(bound, layout) {
  if (layout$by_column && !is_dense(bound)) {
    bound[c("values", "sparse_work")] <- list(as.matrix(bound$values), NULL)
  } else if (!is.null(layout$axes)) {
    whitened <- bound$values[seq_len(ncol(layout$axes)), , drop = FALSE]
    bound$values <- rbind(layout$axes %*% whitened, bound$values)
  }
  bound
}

# Weights under which the coordinates' mean `gaps` sum to 1, each in proportion to its spread, and
# so to its importance. Whitened coordinates get none, as their columns stand before them.
column_gains <- function(bound, spreads, gaps, axes) {
  coded <- length(bound$mismatch)
  size <- rep(1, length(spreads))
  size[seq_len(sum(dim(axes)))] <- rep(c(1 / margin_tuning$shrink, 0), dim(axes) %||% 0L)
  most <- margin_tuning$most_gain * c(rep(1, length(spreads) - coded), sqrt(bound$mismatch))
  pmin.int(spreads / (gaps + 1e-200), most) * size / sum(spreads * size)
}

chance_to_differ <- function(codes) 1 - sum(proportions(tabulate(match(codes, codes)))^2)

# The mean of |x - y| over all pairs in each sorted column.
mean_gaps <- function(lines) {
  count <- nrow(lines)
  abs(c((2 * seq_len(count) - count - 1) %*% lines)) * 2 / count^2
}

# A column of KNOTS for each line (see src/kernel/margin_sketch.h): quantiles that are denser in the
# tails, and a few beyond each end for the rows that the sample lacks.
line_knots <- function(lines) {
  count <- nrow(lines)
  lines[1 + round((count - 1) * knot_shares), , drop = FALSE] +
    tcrossprod(knot_reach, lines[count, ] - lines[1, ])
}

knot_shares <- c(0, 0, 0, 0, sinpi(0:247 / 494)^2, 1, 1, 1, 1)
knot_reach <- c(-4^(2:-1), numeric(248), 4^(-1:2))

# A bound kernel that has no terms yet, with these. They may come from other rows in the same
# coordinates. It holds the rows' radii, so its `values` must not change afterwards.
with_margins <- function(bound, terms) {
  if (is.null(terms)) {
    return(bound)
  }
  bound <- in_layout(bound, terms)
  stored <- replace(bound, c("index", "rows"), list(NULL, ncol(bound$values)))
  bound$margins <- c(terms, list(radii = .Call(C_point_radii, stored, terms, context())))
  bound
}

# The terms of a problem whose target is on its rows. A part has those of the whole. A single row
# has no spread to keep, and stays the medoid.
problem_margins <- function(problem, strength) {
  if (!is.null(problem$part)) {
    problem$part$margins
  } else if (problem$n > 1 && problem$target$on_rows) {
    margin_terms(problem$bound, problem$target$weights, strength)
  }
}

margin_work <- function(terms) {
  if (isTRUE(terms$by_column)) margin_tuning$work * (1 + !is.null(terms$axes)) else 1
}

# The kernel that a search for these rows' own distribution lowers.
search_kernel <- function(bound, strength, weights = NULL) {
  with_margins(bound, margin_terms(bound, weights, strength))
}

# What the terms add to the mean embedding of all rows, at each.
margin_embedding <- function(bound, weights = NULL) {
  if (is.null(bound$margins)) {
    return(numeric(bound$rows))
  }
  .Call(C_margin_embedding, bound, weights, context())
}

# All that the terms need to know of weighted rows, as a vector that is linear in the weights.
margin_sketch <- function(bound, rows, weights) {
  if (!is.null(bound$margins)) .Call(C_margin_sketch, bound, as_rows(rows), weights, context())
}
