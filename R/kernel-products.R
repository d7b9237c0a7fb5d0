# Kernel values and products in a bound kernel. NULL `rows` stands for all rows, and NULL `weights`
# for equal weights that sum to 1.

as_rows <- function(rows) if (!is.null(rows)) as.integer(rows)

kernel_gram <- function(bound, rows = NULL, columns = rows) {
  .Call(C_gram, bound, as_rows(rows), as_rows(columns), context())
}

kernel_diagonal <- function(bound, rows = NULL) {
  .Call(C_diagonal, bound, as_rows(rows), context())
}

# The mean embedding of weighted `rows`, at the rows `at`, or at themselves for half the cost.
mean_embedding <- function(bound, rows = NULL, weights = NULL, at = NULL) {
  if (is.null(at)) {
    return(.Call(C_self_product, bound, as_rows(rows), weights, context()))
  }
  .Call(C_product, bound, as_rows(rows), weights, as_rows(at), context())
}

weighted_mean <- function(values, weights = NULL) {
  if (is.null(weights)) sum(values) / length(values) else sum(values * weights)
}

# Nanoseconds on one thread for one exact kernel value, roughly. Plans count work in this unit.
pair_work <- function(bound) {
  bound$sparse_work %||%
    (trait(bound$family, "work") + trait(bound$family, "work_per_dim") * NROW(bound$values))
}

self_product_work <- function(bound) bound$rows^2 / 2 * pair_work(bound)

# Up to `count` of `total` rows, in proportion to their weights and without R's generator. The
# golden ratio keeps them out of step with any period in the rows' order.
spread_rows <- function(total, count, weights = NULL) {
  if (is.null(weights) && total <= count) {
    return(seq_len(total))
  }
  places <- (seq_len(count) - 1 + (seq_len(count) * (sqrt(5) - 1) / 2) %% 1) / count
  if (is.null(weights)) {
    return(as.integer(places * total) + 1L)
  }
  pmin(findInterval(places, cumsum(weights)) + 1L, total)
}
