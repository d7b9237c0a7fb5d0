# balance_column() for the columns `used`, where one of the two `tables` is sparse. A column's zeros
# are pooled into one cell, so the time follows its entries.
balance_sparse <- function(tables, recipe, used, masses, weights, total) {
  weights <- weights %||% rep(1, tables[[2]]$rows)
  own <- pooled_columns(tables[[1]], recipe, masses)
  wanted <- pooled_columns(tables[[2]], recipe, list(weights))
  size <- effective_sizes(masses)
  count <- sum(weights > 0)
  lapply(used, function(j) {
    x <- own(j)
    y <- wanted(j)
    balance_column(recipe$names[j], x$values, y$values, x$masses, y$masses[[1]], total, size, count)
  })
}

# A function from a column of the recipe to its `values`, and each of the `masses` at those.
pooled_columns <- function(table, recipe, masses) {
  columns <- match_columns(table, recipe)
  sums <- lapply(masses, sum)
  counts <- lapply(masses, function(mass) sum(mass > 0))
  function(j) {
    if (is.null(table$sparse)) {
      return(list(values = cell_values(columns[j], table), masses = masses))
    }
    entries <- column_entries(table$sparse, columns[j])
    pool <- function(mass, sum, count) {
      stored <- mass[table$sparse@i[entries] + 1L]
      c(stored, if (sum(stored > 0) < count) max(sum - sum(stored), 1e-16 * sum) else 0)
    }
    list(values = c(table$sparse@x[entries], 0), masses = Map(pool, masses, sums, counts))
  }
}
