# The squared MMD, in a space's own units. A measure is a list of `rows` and `weights`, with NULL
# as in kernel-products.R. A score is a list of `squared` and its standard error `se`.

# `embedding` is the target's, at the measure's rows, and `energy` is its mean under the target.
exact_squared <- function(space, measure, embedding, energy, host = new_host()) {
  own <- space_embedding(space, measure$rows, measure$weights, host = host)
  cross <- weighted_mean(embedding, measure$weights)
  terms <- c(weighted_mean(own, measure$weights), -2 * cross, energy)
  squared <- sum(terms)
  size <- sum(abs(terms), if (is.null(space$values)) 1)
  if (squared < -1e-7 * size) {
    inform(c(
      "The squared MMD came out negative, and is reported as 0.",
      i = "The kernel is not positive semi-definite, or the distances are not of negative type."
    ))
  }
  # Anything smaller is rounding error, which the root would blow up.
  if (squared > 2 * .Machine$double.eps * size) squared else 0
}

exact_score <- function(space, measure, target, host) {
  sizes <- c(length(target$rows), length(measure$rows))
  done <- cumsum(c(sizes[1]^2, 2 * prod(sizes), sizes[2]^2)) / sum(sizes)^2
  own <- space_embedding(space, target$rows, target$weights, host = host_part(host, 0, done[1]))
  embedding <- space_embedding(
    space, target$rows, target$weights, measure$rows, host_part(host, done[1], done[2])
  )
  energy <- weighted_mean(own, target$weights)
  squared <- exact_squared(space, measure, embedding, energy, host_part(host, done[2], 1))
  list(squared = squared, se = 0)
}

# Unbiased estimates for several measures. They share their random draws, so their differences are
# more precise than they are.
estimated_scores <- function(space, measures, target, batches, seed, host) {
  draws <- if (space$family <= families[["matern"]]) {
    .Call(C_estimates, space, c(list(target), measures), batches, seed, host)
  } else {
    vapply(measures, witness_draws, numeric(256 * batches), space, target, 256 * batches, host)
  }
  list(squared = pmax(colMeans(draws), 0), se = apply(draws, 2L, stats::sd) / sqrt(nrow(draws)))
}

# For kernels without random features: the squared MMD is the gap between the two measures' means
# of the difference of their embeddings, which is computed at random rows.
witness_draws <- function(measure, space, target, count, host) {
  at <- unlist(lapply(list(measure, target), function(m) {
    rows <- m$rows %||% seq_len(space$rows)
    rows[sample.int(length(rows), count, replace = TRUE, prob = m$weights)]
  }))
  witness <- space_embedding(space, measure$rows, measure$weights, at, host) -
    space_embedding(space, target$rows, target$weights, at, host)
  witness[seq_len(count)] - witness[-seq_len(count)]
}

# The MMD and its standard error, in the user's units.
root_score <- function(score, space) {
  root <- sqrt(score$squared)
  se <- ifelse(score$se > 0, score$se / (2 * pmax(root, sqrt(score$se) / 2)), 0)
  list(mmd = root * sqrt(space$unit), se = se * sqrt(space$unit))
}

# The expected squared MMD of one draw from the target; m draws have 1 / m of it. Without the
# target's `energy`, a spread of rows stands for the target.
single_draw_squared <- function(space, weights, energy = NULL, host = new_host()) {
  if (is.null(energy)) {
    rows <- spread_rows(space$rows, 1000, weights)
    gap <- mean(space_diagonal(space, rows, host)) - mean(space_embedding(space, rows, host = host))
    return(gap * length(rows) / max(1, length(rows) - 1))
  }
  weighted_mean(space_diagonal(space, host = host), weights) - energy
}
