# mmd() against a target.

# A sample is drawn in this many independent parts, whose scatter gives the standard error.
sample_parts <- 8L

target_mmd <- function(x, target, kernel, weights, target_weights, scale, squared, exact) {
  kernel <- check_target_kernel(kernel)
  if (!is.null(target_weights)) {
    abort("{.arg target_weights} must be `NULL` when {.arg target} is a distribution.")
  }
  closed <- has_closed_form(target, kernel)
  if (isTRUE(exact) && !closed) {
    abort(c(
      "The MMD to this target has no closed form under the {format(kernel)}.",
      i = "Leave out {.arg exact} to get an estimate."
    ))
  }
  target <- with_names(target)
  runs <- target_runs(x, target, "x")
  weights <- check_weights(weights, "weights", nrow(runs))
  host <- new_host(task = "Computing the MMD")
  if (closed && (exact %||% TRUE)) {
    sample <- draw_target(target, 1000L, random = FALSE)
    bound <- bind_target(target, kernel, runs, sample, scale, "x")
    space <- with_values(bound$space, bound$space$values[, bound$run_rows, drop = FALSE])
    return(as_mmd(law_score(space, bound$law, weights, host), space, squared))
  }
  size <- sample_size(target, kernel, 2^15) / sample_parts
  parts <- lapply(seq_len(sample_parts), function(part) {
    share <- host_part(host, (part - 1) / sample_parts / 2, part / sample_parts / 2)
    draw_target(target, size, least = 128, patience = 2^26 / sample_parts, host = share)
  })
  bound <- bind_target(target, kernel, runs, stack_runs(parts), scale, "x")
  part_rows <- split(bound$sample_rows, rep(seq_along(parts), vapply(parts, nrow, 0L)))
  measure <- list(rows = bound$run_rows, weights = weights)
  score <- parts_score(bound$space, measure, part_rows, host_part(host, 0.5, 1))
  as_mmd(score, bound$space, squared, estimated = TRUE)
}

# Each pair of different parts gives an unbiased estimate. Their mean has a jackknife error.
parts_score <- function(space, measure, part_rows, host) {
  count <- length(part_rows)
  silent <- list(threads = host$threads)
  towards <- function(rows) {
    weighted_mean(space_embedding(space, rows, NULL, measure$rows, silent), measure$weights)
  }
  own <- space_embedding(space, measure$rows, measure$weights, host = silent)
  cross <- vapply(part_rows, towards, 0)
  pairs <- utils::combn(count, 2L)
  estimates <- vapply(seq_len(ncol(pairs)), function(i) {
    report_progress(host, i / ncol(pairs))
    rows <- part_rows[pairs[, i]]
    mean(space_embedding(space, rows[[1]], NULL, rows[[2]], silent)) - sum(cross[pairs[, i]])
  }, 0) + weighted_mean(own, measure$weights)
  without <- vapply(seq_len(count), function(part) mean(estimates[colSums(pairs == part) == 0]), 0)
  list(squared = max(mean(estimates), 0), se = stats::sd(without) * (count - 1) / sqrt(count))
}
