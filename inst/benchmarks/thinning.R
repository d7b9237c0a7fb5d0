# Thinning beside every k-th draw, and beside greedy Stein thinning.
source("common.R")

draws <- 40000
kept <- 200

# A target has its log `density`, its `score` at the rows of a matrix, and the proposal's `step`.
normal_target <- function(dims, rho) {
  sigma <- rho^abs(outer(seq_len(dims), seq_len(dims), `-`))
  precision <- solve(sigma)
  list(
    density = function(x) -sum(x * (precision %*% x)) / 2, score = function(x) -x %*% precision,
    step = chol(sigma) * 2.4 / sqrt(dims), mode = numeric(dims)
  )
}

# A logistic regression of diabetes on seven measurements, with normal priors.
pima_target <- function() {
  design <- cbind(1, scale(MASS::Pima.tr[1:7]))
  ill <- MASS::Pima.tr$type == "Yes"
  fit <- stats::glm(ill ~ design - 1, family = "binomial")
  list(
    density = function(x) {
      sum(stats::plogis((2 * ill - 1) * design %*% x, log.p = TRUE)) - sum(x^2) / 50
    },
    score = function(x) crossprod(ill - stats::plogis(tcrossprod(design, x)), design) - x / 25,
    step = chol(stats::vcov(fit)) * 2.4 / sqrt(8), mode = unname(stats::coef(fit))
  )
}

targets <- list(
  "normal, d = 2" = normal_target(2, 0.5), "normal, d = 10" = normal_target(10, 0.9),
  "logistic, d = 8" = pima_target()
)

metropolis <- function(target, start = target$mode, stride = 1) {
  chain <- matrix(stats::rnorm(draws * length(start)), draws) %*% target$step * stride
  state <- start
  height <- target$density(state)
  for (i in seq_len(draws)) {
    proposal <- state + chain[i, ]
    proposed <- target$density(proposal)
    if (log(stats::runif(1)) < proposed - height) {
      state <- proposal
      height <- proposed
    }
    chain[i, ] <- state
  }
  chain
}

# Squared errors of the standardised means. That of every 200th draw is its mean over all offsets.
save_table(for_each_case(data.frame(target = names(targets)), function(target) {
  median_of_seeds(function() {
    chain <- scale(metropolis(targets[[target]]))
    run <- timed(mmd_thin(chain, kept))
    regular <- rowsum(chain, seq_len(draws) %% (draws / kept)) / kept
    errors <- c(mmd_thin = mean(colMeans(run$value)^2), every_200th = mean(regular^2))
    c(errors, ratio = errors[[1]] / errors[[2]], seconds = run$seconds)
  })
}), "thinning")

# The Stein kernel on the base (1 + r^2 / bandwidth^2)^(-1/2), between row i and all rows.
stein_column <- function(x, score, i, bandwidth) {
  gaps <- t(x) - x[i, ]
  squares <- colSums(gaps^2) / bandwidth^2
  cross <- colSums(gaps * (t(score) - score[i, ]))
  base <- 1 / sqrt(1 + squares)
  (ncol(x) + cross - 3 * squares * base^2) * base^3 / bandwidth^2 + c(score %*% score[i, ]) * base
}

stein_discrepancy <- function(x, score, bandwidth) {
  gram <- vapply(seq_len(nrow(x)), stein_column, numeric(nrow(x)), x = x, score = score, bandwidth)
  sqrt(mean(gram))
}

# Takes, one after another, the draw that lowers the discrepancy most. It may take a draw again.
greedy_stein <- function(x, score, bandwidth) {
  cost <- (ncol(x) / bandwidth^2 + rowSums(score^2)) / 2
  vapply(seq_len(kept), function(step) {
    row <- which.min(cost)
    cost <<- cost + stein_column(x, score, row, bandwidth)
    row
  }, 0L)
}

# All are scored by the kernel that greedy minimises: in the draws' own units, with their median
# distance after the burn-in as the bandwidth. The default whitens, so it minimises another.
stein_cases <- expand.grid(
  target = names(targets), start = c("mode", "far"), stringsAsFactors = FALSE
)
save_table(for_each_case(stein_cases, function(target, start) {
  law <- targets[[target]]
  median_of_seeds(seeds = 1, function() {
    away <- if (start == "far") 1500 / length(law$mode) * colSums(law$step) else 0
    chain <- metropolis(law, law$mode + away, stride = if (start == "far") 0.25 else 1)
    score <- law$score(chain)
    # The burn-in ends when the density first reaches the lowest of the last quarter.
    height <- apply(chain, 1, law$density)
    burn_in <- which.max(height >= min(utils::tail(height, draws / 4))) - 1
    bandwidth <- stats::median(stats::dist(chain[seq(draws / 2, draws, 40), ]))
    same <- timed(
      mmd_thin(chain, kept, score = score, kernel = kernel_imq(bandwidth), scale = FALSE)
    )
    default <- timed(mmd_thin(chain, kept, score = score))
    rows <- list(
      same_kernel = attr(same$value, "indices"), default = attr(default$value, "indices"),
      greedy = greedy_stein(chain, score, bandwidth), every_200th = seq(1, draws, draws / kept)
    )
    c(
      vapply(rows, function(i) stein_discrepancy(chain[i, ], score[i, ], bandwidth), 0),
      burn_in = burn_in, kept_from_burn_in = sum(rows$default <= burn_in), seconds = default$seconds
    )
  })
}), "stein")
