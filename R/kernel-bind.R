# A bound kernel is a kernel together with its rows, in the form that C reads:
#   family, rows                       always
#   values, mismatch, parameters       for a kernel on coordinates (see map-encode.R)
#   sparse_work                        if `values` is sparse (see input-sparse.R)
#   stored or callback                 for a lookup (see kernel-lookup.R)
#   index                              if set, the rows are these of `values` or of the lookup
#   mmd_scale                          the true squared MMD over the one that C computes
#   kernel                             the user's kernel, with its bandwidth settled
#   feature_map                        what made the rows' coordinates or objects
#   summary                            what a table's feature map was learnt from

# What src/simd/formula.h says of a family: "radial", "smooth", "features", "work", "work_per_dim".
trait <- function(family, name) .Call(C_family_traits_of, family)[[name]] %||% 0

is_radial <- function(kernel) trait(kernel$name, "radial") > 0

is_stored <- function(x, kernel) inherits(x, "dist") || kernel$name == "precomputed"

is_lookup <- function(x, kernel) is_stored(x, kernel) || kernel$name == "function"

# Rows with coordinates of either kind can be cut, and have random features. Only dense ones have
# vector loops in single precision.
has_coordinates <- function(bound) !is.null(bound$values)

is_dense <- function(bound) is.matrix(bound$values)

is_wide_sparse <- function(bound) is_sparse(bound$values) && nrow(bound$values) > tuning$sparse$dims

count_rows <- function(x) {
  size <- attr(x, "Size")
  if (!inherits(x, "dist")) NROW(x) else if (is_triangle(x, size)) size else 0L
}

# The rows of the `tables`, one table after another: see learn_points(). `weights` are those of the
# last, from check_weights(). Beside a Gram matrix or distances, the first is some of their rows.
bind_tables <- function(tables, kernel, weights = NULL, scale = TRUE, law = NULL) {
  target <- tables[[length(tables)]]
  if (is.character(scale) && (is_stored(target, kernel) || !is.null(kernel$factors))) {
    abort(c(
      "{.code scale = \"{scale}\"} cannot go with distances, a Gram matrix or a discrepancy.",
      i = "Their domain is fixed, so leave it out."
    ))
  }
  if (is_stored(target, kernel)) {
    bound <- bind_lookup(target, kernel, names(tables)[length(tables)])
    rows <- c(if (length(tables) > 1L) rows_in_lookup(tables[[1]], target), seq_len(bound$rows))
    return(if (length(tables) > 1L) bound_rows(bound, rows) else bound)
  }
  bind_points(learn_points(tables, kernel, weights, scale, law), kernel, weights, NROW(target))
}

# A median bandwidth is that of the last `count` points, with their `weights`.
bind_points <- function(points, kernel, weights = NULL, count = ncol(points$values)) {
  bound <- if (kernel$name == "function") {
    bind_function(points$values, kernel)
  } else if (!is.null(kernel$factors)) {
    bind_product(points$values, kernel)
  } else {
    bind_radial(points, kernel, weights, last_rows(ncol(points$values), count))
  }
  c(bound, list(feature_map = points$feature_map, summary = points$summary))
}

bind_coordinates <- function(family, values, parameters, kernel, mismatch = numeric(),
                             mmd_scale = 1) {
  list(
    family = family, rows = ncol(values), values = values, mismatch = mismatch,
    parameters = parameters, mmd_scale = mmd_scale, kernel = kernel,
    sparse_work = if (is_sparse(values)) trait(family, "work") + sparse_work(values)
  )
}

bind_radial <- function(points, kernel, weights, target_rows) {
  bound <- bind_distance(points$values, points$mismatch, kernel, points$divisor)
  if (kernel$name == "energy") {
    return(bound)
  }
  if (is.null(kernel$bandwidth)) {
    rows <- target_rows[spread_rows(length(target_rows), 1000, weights)]
    kernel$bandwidth <- median_distance(bound, rows) * points$divisor
  }
  # Below these bounds the kernel no longer changes, and above them its square would overflow.
  rate <- clamp(points$divisor / kernel$bandwidth, 1e-15, 1e140)
  parameters <- c(rate, unlist(kernel[!names(kernel) %in% c("name", "bandwidth")]), 0)[1:2]
  bind_coordinates(kernel$name, points$values, parameters, kernel, points$mismatch)
}

bind_distance <- function(values, mismatch = numeric(), kernel = kernel_energy(), divisor = 1) {
  bind_coordinates("energy", values, c(0, 0), kernel, mismatch, divisor)
}

median_distance <- function(energy_bound, rows) {
  middle <- .Call(C_median_gap, energy_bound, as_rows(rows), context())
  if (middle > 0) middle else 1 / energy_bound$mmd_scale
}

# `kernel$factors` are the five coefficients that src/simd/product.h describes.
bind_product <- function(values, kernel) {
  bind_coordinates("product", values, kernel$factors, kernel)
}

# The same kernel on some of the rows.
bound_rows <- function(bound, rows) {
  bound$index <- if (is.null(bound$index)) as.integer(rows) else bound$index[rows]
  bound$rows <- length(rows)
  bound
}

# The same kernel at an `mmd_scale` at which its values, and the squares on the way to them, fit
# single precision. Lookups are scaled when they are bound.
in_range <- function(bound) {
  if (bound$family == "product") {
    # No value exceeds the largest on the diagonal.
    size <- max(kernel_diagonal(bound))
    if (!is.finite(size)) {
      abort(c(
        "A discrepancy kernel overflows on {nrow(bound$values)} columns.",
        i = "Use at most 1,000 columns, or {.fn kernel_energy}."
      ), "size")
    }
    if (size > 2^10 || (size < 2^-10 && size > 0)) {
      bound$parameters <- bound$parameters / size^(1 / nrow(bound$values))
      bound$mmd_scale <- bound$mmd_scale * size
    }
    return(bound)
  }
  excess <- if (trait(bound$family, "radial")) {
    stored <- if (is_dense(bound)) bound$values else bound$values@x
    power_of_two(max(.Call(C_largest_size, stored), sqrt(bound$mismatch))) / 2^30
  }
  if (!isTRUE(excess > 1)) {
    return(bound)
  }
  numeric <- seq_len(nrow(bound$values) - length(bound$mismatch))
  if (is_dense(bound)) {
    bound$values[numeric, ] <- bound$values[numeric, ] / excess
  } else {
    bound$values <- bound$values / excess
  }
  bound$mismatch <- bound$mismatch / excess^2
  bound$parameters[1] <- min(bound$parameters[1] * excess, 1e140)
  bound$mmd_scale <- bound$mmd_scale * if (bound$family == "energy") excess else 1
  bound
}
