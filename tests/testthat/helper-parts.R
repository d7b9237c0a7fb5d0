# Every assignment of `units` to `count` parts, a row each.
all_assignments <- function(units, count) as.matrix(expand.grid(rep(list(seq_len(count)), units)))

# The sum of the parts' squared energy distances to all rows.
energy_of_parts <- function(distances, part) {
  sum(vapply(split(seq_along(part), part), energy_of_rows, 0, distances = distances))
}

# The largest gap between a row's frequency and its probability, in standard errors.
worst_frequency <- function(counts, probability, runs) {
  max(abs(counts - runs * probability) / sqrt(pmax(runs * probability * (1 - probability), 1e-9)))
}

count_range <- function(values, part) max(apply(table(values, part), 1, function(n) diff(range(n))))

held_out <- function(folds) lapply(folds$splits, rsample::complement)

fold_numbers <- function(folds) {
  rows <- held_out(folds)
  rep(seq_along(rows), lengths(rows))[order(unlist(rows))]
}
