# Truth for the relaxed problem, in plain R and quadprog.

three_clusters <- function(rows) {
  centres <- cbind(c(0, 4, 1), c(0, 1, 4))
  scale(centres[sample(3, rows, replace = TRUE), ] + stats::rnorm(2 * rows, sd = 0.8))
}

solver_gram <- function(x, bandwidth = NULL) {
  r <- unname(as.matrix(stats::dist(x)))
  if (is.null(bandwidth)) -r else exp(-r^2 / (2 * bandwidth^2))
}

least_curvature <- function(gram) {
  basis <- qr.Q(qr(matrix(1, nrow(gram))), complete = TRUE)[, -1]
  min(eigen(crossprod(basis, gram %*% basis), symmetric = TRUE, only.values = TRUE)$values)
}

plain_objective <- function(w, gram, target, lambda1, lambda2) {
  drop((w - target) %*% gram %*% (w - target)) - lambda1 * sum(w^2) + lambda2 * sum(stats::dist(w))
}

# Minimises w' Q w - 2 b' w + lambda sum |w_i - w_j| on the capped simplex. Each pair has a slack
# variable. quadprog needs curvature in those too, so it is centred on their last values.
quadprog_weights <- function(quadratic, linear, lambda = 0, cap = 1) {
  rows <- length(linear)
  quadratic <- quadratic + 10 * max(abs(quadratic))
  pairs <- if (lambda > 0) utils::combn(rows, 2) else matrix(0L, 2, 0)
  gaps <- diag(rows)[, pairs[1, ], drop = FALSE] - diag(rows)[, pairs[2, ], drop = FALSE]
  slack <- diag(ncol(pairs))
  bounds <- cbind(1, diag(rows), -diag(rows))
  constraints <- rbind(
    cbind(bounds, gaps, -gaps), cbind(matrix(0, ncol(pairs), ncol(bounds)), slack, slack)
  )
  limits <- c(1, rep(c(0, -cap), each = rows), numeric(2 * ncol(pairs)))
  limits[-1] <- limits[-1] - 1e-12 * seq_along(limits[-1]) / length(limits) # against cycling
  curvature <- diag(1e-4, nrow(constraints))
  curvature[seq_len(rows), seq_len(rows)] <- quadratic
  found <- numeric(nrow(constraints))
  for (round in seq_len(if (lambda > 0) 12 else 1)) {
    pull <- c(linear, 1e-4 * found[-seq_len(rows)] - lambda / 2)
    found <- quadprog::solve.QP(curvature, pull, constraints, limits, meq = 1)$solution
  }
  found[seq_len(rows)]
}

# The steepest fall of the objective, for each row moved, when some rows of one level rise and some
# of one level sink. It is at most 0 exactly at a stationary point.
optimality_gap <- function(w, gram, target, lambda1, lambda2 = 0, cap = 1) {
  slope <- 2 * drop(gram %*% (w - target)) - 2 * lambda1 * w
  rows <- length(w)
  rising <- order(-w, slope)
  cost <- slope[rising] + lambda2 * (rows + 1 - 2 * seq_len(rows))
  level <- cumsum(c(TRUE, diff(w[rising]) != 0))
  running_mean <- function(values) cumsum(values) / seq_along(values)
  up <- stats::ave(cost, level, FUN = running_mean)
  down <- rev(stats::ave(rev(cost), rev(level), FUN = running_mean))
  max(down[w[rising] > 0]) - min(up[w[rising] < cap], Inf)
}

expect_feasible <- function(w, cap = 1) {
  expect_true(min(w) >= 0 && max(w) <= cap && abs(sum(w) - 1) < 1e-10)
}

quiet_solve <- function(...) suppressMessages(mmd_solve(...))
