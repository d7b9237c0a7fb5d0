# mmd() against a target.

# A sample is drawn in this many independent parts, whose scatter gives the standard error.
sample_parts <- 8L

check_no_target_weights <- function(target_weights) {
  if (!is.null(target_weights)) {
    abort("{.arg target_weights} must be `NULL` when {.arg target} is a distribution.")
  }
}

target_mmd <- function(input, target, kernel, target_weights, scale, squared, exact) {
  kernel <- check_target_kernel(kernel)
  check_no_target_weights(target_weights)
  target <- target_margin(with_names(target), input$columns)
  closed <- has_closed_form(target, kernel, scale)
  if (isTRUE(exact) && !closed) {
    abort(c(
      "The MMD to this target has no closed form under the {format(kernel)}.",
      i = "Leave out {.arg exact} to get an estimate."
    ))
  }
  runs <- target_runs(input$x, target, "x")
  weights <- input$weights
  if (closed && (exact %||% TRUE)) {
    sample <- draw_target(target, 1000L, random = FALSE)
    setup <- bind_target(target, kernel, runs, sample, scale, "x")
    bound <- bound_part(setup$bound, setup$run_rows)
    return(as_mmd(closed_form_score(bound, setup$closed_form, weights), bound, squared))
  }
  size <- sample_size(target, kernel, 2^15) / sample_parts
  parts <- lapply(seq_len(sample_parts), function(part) {
    draw_target(target, size, least = 128, patience = 2^26 / sample_parts)
  })
  setup <- bind_target(target, kernel, runs, stack_runs(parts), scale, "x")
  part_rows <- split(setup$sample_rows, rep(seq_along(parts), vapply(parts, nrow, 0L)))
  measure <- list(rows = setup$run_rows, weights = weights)
  score <- parts_score(setup$bound, measure, part_rows)
  as_mmd(score, setup$bound, squared, estimated = TRUE)
}

# Each pair of different parts gives an unbiased estimate. Their mean has a jackknife error.
parts_score <- function(bound, measure, part_rows) {
  count <- length(part_rows)
  product <- function(a, b, weights = NULL) mean(mean_embedding(bound, a, weights, b))
  own <- weighted_mean(mean_embedding(bound, measure$rows, measure$weights), measure$weights)
  cross <- vapply(part_rows, product, 0, a = measure$rows, weights = measure$weights)
  pairs <- utils::combn(count, 2L)
  estimates <- apply(pairs, 2L, function(pair) {
    own - sum(cross[pair]) + product(part_rows[[pair[1]]], part_rows[[pair[2]]])
  })
  without <- vapply(seq_len(count), function(part) mean(estimates[colSums(pairs == part) == 0]), 0)
  list(squared = max(mean(estimates), 0), se = stats::sd(without) * (count - 1) / sqrt(count))
}
