# The squared MMD, in a bound kernel's own units. A measure is a list of `rows` and `weights`, with
# NULL as in kernel-products.R. A score is a list of `squared` and its standard error `se`.

# `embedding` is the target's, at the measure's rows, and `norm2` is its mean under the target.
exact_squared <- function(bound, measure, embedding, norm2) {
  own <- mean_embedding(bound, measure$rows, measure$weights)
  cross <- weighted_mean(embedding, measure$weights)
  terms <- c(weighted_mean(own, measure$weights), -2 * cross, norm2)
  squared <- sum(terms)
  size <- sum(abs(terms), if (is.null(bound$values)) 1)
  if (squared < -1e-7 * size) {
    inform(c(
      "The squared MMD came out negative, and is reported as 0.",
      i = "The kernel is not positive semi-definite, or the distances are not of negative type."
    ))
  }
  # Anything smaller is rounding error, which the root would blow up.
  if (squared > 2 * .Machine$double.eps * size) squared else 0
}

# Unbiased estimates for several measures. They share their random draws, so their differences are
# more precise than they are.
estimated_scores <- function(bound, measures, target, batches, seed) {
  by_witness <- function(count) {
    score_draws(vapply(measures, witness_draws, numeric(count), bound, target, count))
  }
  if (!trait(bound$family, "features")) {
    return(by_witness(256 * batches))
  }
  draws <- .Call(C_estimates, bound, c(list(target), measures), batches, seed, context())
  score <- score_draws(draws)
  # Among nearly orthogonal rows the witness function hardly varies, and so is more precise.
  other <- if (is_wide_sparse(bound)) by_witness(64 * batches)
  if (!is.null(other) && sum(other$se) < sum(score$se)) other else score
}

score_draws <- function(draws) {
  list(squared = pmax(colMeans(draws), 0), se = apply(draws, 2L, stats::sd) / sqrt(nrow(draws)))
}

# For kernels without random features: the squared MMD is the gap between the two measures' means
# of the difference of their embeddings, which is computed at random rows.
witness_draws <- function(measure, bound, target, count) {
  at <- unlist(lapply(list(measure, target), function(m) {
    rows <- m$rows %||% seq_len(bound$rows)
    rows[sample.int(length(rows), count, replace = TRUE, prob = m$weights)]
  }))
  witness <- mean_embedding(bound, measure$rows, measure$weights, at) -
    mean_embedding(bound, target$rows, target$weights, at)
  witness[seq_len(count)] - witness[-seq_len(count)]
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

# The MMD and its standard error, in the user's units.
root_score <- function(score, bound) {
  root <- sqrt(score$squared)
  se <- score$se / pmax.int(2 * root, sqrt(score$se), .Machine$double.xmin)
  list(mmd = root * sqrt(bound$mmd_scale), se = se * sqrt(bound$mmd_scale))
}

# The expected squared MMD of one draw from the target; m draws have 1 / m of it. Without the
# target's `norm2`, a spread of rows stands for the target.
single_draw_squared <- function(bound, weights, norm2 = NULL) {
  if (is.null(norm2)) {
    # In many dimensions gaps vary little, and cost much.
    rows <- spread_rows(bound$rows, if (NROW(bound$values) > 100) 300 else 700, weights)
    gap <- weighted_mean(kernel_diagonal(bound, rows) - mean_embedding(bound, rows))
    return(gap * length(rows) / max(1, length(rows) - 1))
  }
  weighted_mean(kernel_diagonal(bound), weights) - norm2
}
