# The target of the convex problem, as its embedding at the candidates. For two large tables this is
# a good part of all the work, so copies count once, and single precision serves where it can.

# The error of a gradient in single precision, as a share of a kernel value, from sums over the
# candidates and the target's rows. It adds about (error / squared MMD)^2 of the squared MMD.
rough_error <- function(rows, target_rows) 6e-7 * sqrt(4 / rows + 1 / target_rows)

# The `bound` kernel on the candidates of a comparison, and the `target` embedded there. Unless it
# must be `exact`, a large target gets what rough_target() describes.
embed_candidates <- function(comparison, exact = TRUE) {
  rows <- comparison$rows
  bound <- in_range(comparison$bound)
  others <- bound$rows - length(rows)
  sweeps <- if (closes_gap(bound, length(rows))) 6 else 1.5
  expect_work(length(rows) * (others + sweeps * length(rows)) * pair_work(bound))
  form <- comparison$target$closed_form
  target <- if (is.null(form)) {
    table_target(bound, distinct_measure(bound, comparison$target$measure), rows, exact)
  } else {
    gain <- comparison$bound$mmd_scale / bound$mmd_scale
    embedded_target(gain * target_embedding(comparison, rows), gain * form$norm2)
  }
  list(bound = bound_rows(bound, rows), target = target)
}

# The target's norm only makes the tolerance a relative one, which is not worth a long wait.
table_target <- function(bound, measure, rows, exact) {
  first <- first_copies(bound, rows) %||% seq_along(rows)
  distinct <- rows[unique(first)]
  place <- match(rows[first], distinct)
  count <- length(distinct)
  others <- length(measure$rows)
  if (!exact && !closes_gap(bound, count) && suits_single(bound) && others > 2L * probe_count) {
    return(target_at(rough_target(bound, measure, distinct), place))
  }
  affordable <- others^2 / 2 * pair_work(bound) < 2e8 ||
    (count > exact_weight_rows && others < 10 * count)
  norm2 <- if (affordable) {
    weighted_mean(mean_embedding(bound, measure$rows, measure$weights), measure$weights)
  }
  embedding <- mean_embedding(bound, measure$rows, measure$weights, distinct)
  embedded_target(embedding[place], norm2 %||% NA_real_)
}

probe_count <- 2048L

# A smooth kernel or a single column leaves a squared MMD that is too small for it.
suits_single <- function(bound) {
  is_dense(bound) && nrow(bound$values) > 1L && !trait(bound$family, "smooth")
}

# An embedding in single precision. In place of a norm it has `probes`, which are some of the
# target's rows with the embedding at them, and its `error`. `exactly()` gives the target in double
# precision.
rough_target <- function(bound, measure, rows) {
  embed <- function(at) .Call(C_rough_product, bound, measure$rows, measure$weights, at, context())
  target <- embedded_target(embed(rows), NA_real_)
  probes <- measure$rows[spread_rows(length(measure$rows), probe_count, measure$weights)]
  target$probes <- list(bound = bound_rows(bound, probes), embedding = embed(probes))
  effective <- if (is.null(measure$weights)) length(measure$rows) else 1 / sum(measure$weights^2)
  target$probes$error <- rough_error(length(rows), effective)
  target$exactly <- function() table_target(bound, measure, rows, exact = TRUE)
  target
}

# The same target, for these places among its candidates.
target_at <- function(target, places) {
  part <- embedded_target(target$embedding[places], target$norm2)
  part$probes <- target$probes
  part$exactly <- function() target_at(target$exactly(), places)
  part
}

distinct_measure <- function(bound, measure) {
  first <- first_copies(bound, measure$rows)
  if (is.null(first)) {
    return(measure)
  }
  weights <- measure$weights %||% rep(1 / length(first), length(first))
  list(rows = measure$rows[unique(first)], weights = c(rowsum(weights, first, reorder = FALSE)))
}

# For each of the `rows`, the place of the first with the same coordinates and column of `moments`.
# NULL if there is too little to gain.
first_copies <- function(bound, rows, moments = NULL) {
  if (length(rows) <= exact_weight_rows || !is_dense(bound)) {
    return(NULL)
  }
  values <- rbind(bound$values[, bound$index[rows] %||% rows, drop = FALSE], moments)
  keys <- colSums(values * sin(seq_len(nrow(values))))
  first <- match(keys, keys)
  later <- which(first != seq_along(first))
  unequal <- values[, later, drop = FALSE] != values[, first[later], drop = FALSE]
  differ <- later[colSums(unequal) > 0]
  if (length(later) - length(differ) > length(rows) / 50) replace(first, differ, differ)
}
