# Kernel values and products in a space. NULL `rows` stands for all rows, and NULL `weights` for
# equal weights that sum to 1.

as_rows <- function(rows) if (!is.null(rows)) as.integer(rows)

space_gram <- function(space, rows = NULL, columns = rows, host = new_host()) {
  .Call(C_gram, space, as_rows(rows), as_rows(columns), host)
}

space_diagonal <- function(space, rows = NULL, host = new_host()) {
  .Call(C_diagonal, space, as_rows(rows), host)
}

# The mean embedding of weighted `rows`, at the rows `at`, or at themselves for half the cost.
space_embedding <- function(space, rows = NULL, weights = NULL, at = NULL, host = new_host()) {
  if (is.null(at)) {
    return(.Call(C_self_product, space, as_rows(rows), weights, host))
  }
  .Call(C_product, space, as_rows(rows), weights, as_rows(at), host)
}

weighted_mean <- function(values, weights) {
  if (is.null(weights)) mean(values) else sum(values * weights)
}

# Nanoseconds on one thread for one exact kernel value, roughly. Plans count work in this unit.
pair_work <- function(space) {
  if (is.null(space$values)) {
    return(if (is.null(space$stored)) 20 else 3)
  }
  radial <- space$family <= families[["matern"]]
  profile <- if (space$family == families[["energy"]]) 0.45 else 1.3
  profile + nrow(space$values) * (if (radial) 0.045 else 0.25)
}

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
