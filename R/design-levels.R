# Discrete factors. Where their combinations are equally likely, none gets a further run while
# another has fewer.

# Equally likely places of each factor in the unit cube, each in the middle of the probabilities
# that give its value.
factor_laws <- function(target) {
  grid <- stats::ppoints(law_size, 0.5)
  lapply(seq_along(target$names), function(j) {
    margin <- target$margins[[j]]
    values <- if (is.function(margin)) margin_values(margin, target$names[j], grid) else margin
    counts <- rle(match(values %||% grid, values %||% grid))$lengths
    on_grid <- is.function(margin) || is.null(margin)
    places <- rep(cumsum(counts) - counts / 2, counts) / sum(counts)
    structure(
      places,
      continuous = on_grid && all(counts == 1L),
      even_levels = if (are_equal_counts(counts, on_grid)) length(counts)
    )
  })
}

law_size <- 4096L

# Counts on a `grid` of probabilities are rounded.
are_equal_counts <- function(counts, grid) {
  diff(range(counts)) <= grid && (!grid || length(counts) <= law_size / 4)
}

# How many levels each factor has if they are equally likely, or else NA.
even_levels <- function(laws) vapply(laws, function(law) attr(law, "even_levels") %||% NA_real_, 0)

is_even_grid <- function(target) {
  target$kind == "marginals" && !anyNA(even_levels(factor_laws(target)))
}

# The term that counts repeated runs: see src/search/latin_totals.h. Past the prime, distinct runs
# may share a total, and are then kept apart for nothing.
repeat_term <- function(sizes, prime = 1048573) {
  length <- min(prod(sizes), prime)
  strides <- Reduce(function(stride, size) (stride * size) %% length, sizes, 1, accumulate = TRUE)
  part <- function(u) as.integer((floor(u * sizes) * strides[seq_along(sizes)]) %% length)
  list(part = part, length = length)
}

# One number for each distinct row of the tables, which have the same columns.
combination_numbers <- function(...) {
  numbers <- cross_codes(stack_runs(list(...)))
  match(numbers, numbers)
}

# One row of a target's `sample` for each combination, if those are equally likely, or else NULL.
# The counts of a sampler's draws can only fail to refute it.
even_combinations <- function(target, sample) {
  if (any(continuous_factors(target, sample))) {
    return(NULL)
  }
  numbers <- combination_numbers(sample)
  rows <- unique(numbers)
  counts <- tabulate(numbers)[rows]
  scatter <- sum((counts - mean(counts))^2) / mean(counts)
  if (is_even_grid(target) || scatter <= stats::qchisq(1 - 1e-6, length(rows) - 1)) rows
}

# How `count` more runs even out the `combinations`, given the `fixed` runs: each gets its `copies`,
# and the rest go to different ones among those that are `open`.
share_combinations <- function(combinations, fixed, count) {
  used <- tabulate(
    combination_numbers(combinations, fixed)[-seq_len(nrow(combinations))], nrow(combinations)
  )
  level <- count %/% length(used)
  while (sum(pmax(level + 1 - used, 0)) <= count) {
    level <- level + 1
  }
  list(copies = pmax(level - used, 0), open = used <= level)
}

# Swaps keep each level's count, which can force a repeat, above all beside fixed runs. A run too
# many then goes to the combination that lacks one and differs from it in the fewest factors.
without_repeats <- function(runs, fixed, combinations) {
  combinations <- stack_runs(list(combinations, runs))
  combinations <- take_runs(combinations, unique(combination_numbers(combinations)))
  due <- share_combinations(combinations, fixed, nrow(runs))
  at <- combination_numbers(combinations, runs)[-seq_len(nrow(combinations))]
  repeat {
    excess <- tabulate(at, nrow(combinations)) - due$copies
    givers <- which(excess > due$open)
    takers <- which(excess < 0)
    if (length(c(givers, takers)) == 0L) {
      return(take_runs(combinations, at))
    }
    from <- if (length(givers) > 0L) givers[1] else which(excess > 0)
    to <- if (length(takers) > 0L) takers else which(excess < due$open)
    to <- if (length(givers) > 0L) to else to[1]
    differences <- Reduce(`+`, lapply(combinations, function(column) column[from] != column[to]))
    nearest <- which.min(differences)
    at[match(from[min(nearest, length(from))], at)] <- to[min(nearest, length(to))]
  }
}

# All combinations of factors with these numbers of equally likely levels, or some of them where
# there are far more than `n`.
grid_combinations <- function(target, sizes, n) {
  if (prod(sizes) > 16 * n) {
    return(draw_target(target, 16 * n, random = FALSE))
  }
  from_cube(target, as.matrix(expand.grid(lapply(sizes, stats::ppoints, a = 0.5))))
}
