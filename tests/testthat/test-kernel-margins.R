# Skewed numbers off the origin, and two categories.
mixed_rows <- function(rows, columns = 3) {
  data.frame(
    5 + exp(random_rows(rows, columns)),
    a = factor(sample(3, rows, TRUE)), b = factor(sample(7, rows, TRUE, 1 / 1:7))
  )
}

margin_kernel <- function(x, weights = NULL, ...) {
  search_kernel(bind_tables(list(x = x), kernel_energy(), weights, ...), NULL, weights)
}

plain_gram_of <- function(bound) {
  plain_margin_gram(t(as.matrix(bound$values)), bound$margins, bound$mismatch)
}

# Dense, sparse but narrow, and sparse with only the radius's term.
margin_kernels <- function(rows) {
  sparse <- function(columns) Matrix::rsparsematrix(rows, columns, 0.2)
  c(
    list(margin_kernel(mixed_rows(rows)), margin_kernel(random_rows(rows, 201))),
    if (requireNamespace("Matrix", quietly = TRUE)) {
      suppressMessages(list(margin_kernel(sparse(12)), margin_kernel(sparse(80))))
    }
  )
}

test_that("kernel values and embeddings follow the definition on every instruction set", {
  set.seed(1)
  for (bound in margin_kernels(75)) {
    expected <- plain_gram_of(bound)
    weights <- proportions(rexp(bound$rows))
    plain <- mean_embedding(replace(bound, "margins", list(NULL)), weights = weights)
    on_each_instruction_set(function(set) {
      expect_close(kernel_gram(bound), expected, 1e-7, 1, set)
      expect_close(kernel_gram(bound, 3:9, 70:2), expected[3:9, 70:2], 1e-7, 1, set)
      expect_close(plain + margin_embedding(bound, weights), expected %*% weights, 1e-6, 1, set)
    })
  }
})

test_that("the terms keep the kernel of negative type", {
  set.seed(2)
  centring <- diag(60) - 1 / 60
  for (bound in margin_kernels(60)) {
    added <- kernel_gram(bound) - kernel_gram(replace(bound, "margins", list(NULL)))
    expect_gt(min(eigen(centring %*% added %*% centring, TRUE, TRUE)$values), -1e-9)
  }
})

test_that("the columns' terms share their part of the mean distance by importance", {
  set.seed(3)
  bound <- margin_kernel(cbind(rnorm(250), 3 * rexp(250), runif(250)), scale = FALSE)
  x <- t(bound$values)
  gaps <- apply(x, 2L, function(column) mean(dist(column)))
  shares <- bound$margins$columns * gaps / mean(dist(x))
  expect_close(shares, margin_tuning$columns * proportions(apply(x, 2L, sd)))
})

test_that("the gradient at a point agrees with differences of the definition", {
  set.seed(4)
  for (bound in list(margin_kernel(mixed_rows(40)), margin_kernel(random_rows(8, 201)))) {
    rows <- t(bound$values)
    point <- rows[1, ] + c(0.3, -0.2, 0.1, numeric(ncol(rows) - 3))
    value <- function(point) {
      mean(plain_margin_gram(rbind(point, rows), bound$margins, bound$mismatch)[1, -1])
    }
    slopes <- vapply(1:3, function(d) {
      step <- replace(0 * point, d, 1e-6)
      (value(point + step) - value(point - step)) / 2e-6
    }, 0)
    found <- sample_embedding(bound)$at(matrix(point))
    expect_close(found$value, value(point))
    expect_close(found$gradient[1:3], slopes, 1e-6, 1)
  }
})

test_that("the search finds the subset that is best with the terms, and reports the kernel's MMD", {
  set.seed(5)
  subsets <- utils::combn(18, 4, tabulate, nbins = 18)
  best <- vapply(1:40, function(case) {
    x <- if (case %% 2 == 0) mixed_rows(18, 2) else exp(random_rows(18, 1 + case %% 5))
    weights <- if (case %% 3 == 0) proportions(rexp(18))
    fixed <- if (case %% 4 == 0) 1L
    q <- suppressMessages(mmd_quantize(x, 4, weights = weights, fixed = fixed))
    expect_close(q$mmd, suppressMessages(mmd(q$points, x, target_weights = weights)), 1e-6)
    gram <- plain_gram_of(suppressMessages(margin_kernel(x, weights)))
    weights <- weights %||% rep(1 / 18, 18)
    signed <- subsets[, is.null(fixed) | subsets[1, ] == 1] / 4 - weights
    subset_squared_mmd(gram, q$indices, weights) < 1.000001 * min(colSums(signed * gram %*% signed))
  }, NA)
  expect_gte(sum(best), 37)
})

test_that("no exchange improves a subset on any instruction set", {
  set.seed(6)
  x <- mixed_rows(70)
  gram <- plain_gram_of(margin_kernel(x))
  on_each_instruction_set(function(set) {
    rows <- mmd_quantize(x, 7)$indices
    swaps <- outer(1:7, setdiff(1:70, rows), Vectorize(function(at, row) {
      subset_squared_mmd(gram, replace(rows, at, row))
    }))
    expect_gt(min(swaps), subset_squared_mmd(gram, rows) * (1 - 1e-4), label = set)
  })
})

# The root mean square error of the weighted shares below each column's deciles and outer 5% points.
share_error <- function(x, chosen, weights = rep(1, nrow(chosen))) {
  levels <- c(0.05, 1:9 / 10, 0.95)
  sqrt(mean(vapply(seq_len(ncol(x)), function(d) {
    c(proportions(weights) %*% outer(chosen[, d], quantile(x[, d], levels), `<=`)) - levels
  }, levels)^2))
}

test_that("every way of choosing rows keeps the columns better than the pure search", {
  set.seed(7)
  x <- random_rows(8000, 6) %*% chol(0.8^abs(outer(1:6, 1:6, `-`)))
  small <- x[1:1200, ]
  subset <- function(x, n, ..., candidates = x) {
    q <- mmd_quantize(candidates, n, effort = 0.1, ...)
    share_error(x, q$points, q$weights)
  }
  ways <- list(
    blocks = function(...) subset(x, 1000, ...),
    presample = function(...) subset(x, 200, ...),
    most_rows = function(...) subset(small, 1000, ...),
    rules = function(...) subset(small, 200, strata = gl(2, 600), fixed = 1:3, ...),
    target = function(...) subset(small, 200, candidates = x[1201:3200, ], target = small, ...),
    whitened = function(...) subset(small, 200, scale = "whiten", ...),
    weighted = function(...) subset(small, 200, equal_weights = FALSE, ...),
    thinning = function(...) share_error(small, mmd_thin(small, 200, effort = 0.1, ...)),
    sample = function(...) share_error(small, mmd_sample(small, 300, effort = 0.3, ...)$points),
    partition = function(...) {
      share_error(small, small[mmd_partition(small, 3, effort = 0.3, ...)$part == 1, ])
    }
  )
  for (way in names(ways)) {
    ratios <- replicate(2, ways[[way]]() / ways[[way]](control = pure_search()))
    expect_lt(mean(ratios), 0.85, label = way)
  }
})

test_that("blocks and regions make up for each other's errors in each column", {
  set.seed(8)
  x <- random_rows(24000, 4)
  shards <- lapply(0:5, function(shard) x[4000 * shard + 1:4000, ])
  error <- function(...) share_error(x, mmd_quantize(x, 4000, effort = 0, ...)$points)
  pure <- error(control = pure_search())
  expect_lt(error(), 0.6 * pure)
  q <- mmd_quantize_shards(shards, 4000, read = identity, effort = 0)
  expect_lt(share_error(x, q$points), 0.7 * pure)
})

test_that("in many columns the subset is no shell", {
  set.seed(9)
  for (columns in c(50, 300)) {
    x <- random_rows(600, columns)
    radii <- cbind(rowSums(scale(x)^2))
    error <- function(...) share_error(radii, cbind(radii[mmd_quantize(x, 50, ...)$indices]))
    expect_lt(error(), 0.4 * error(control = pure_search()))
  }
})

test_that("the means of heavy-tailed columns are kept", {
  for (columns in c(1, 4)) {
    x <- with_seed(10, exp(1.5 * random_rows(3000, columns)))
    error <- function(control) {
      means <- replicate(4, colMeans(mmd_quantize(x, 50, control = control)$points))
      mean(means / colMeans(x)) - 1
    }
    pure <- error(pure_search())
    expect_lt(pure, -0.05)
    expect_lt(abs(error(mmd_control())), 0.7 * abs(pure))
  }
})

test_that("other kernels, distances, greedy and the solvers of weights ignore the setting", {
  x <- with_seed(11, exp(random_rows(80, 3)))
  calls <- list(
    function(...) mmd_quantize(x, 9, kernel_gaussian(), ...)$indices,
    function(...) mmd_quantize(dist(x), 9, ...)$indices,
    function(...) mmd_quantize(x, 9, method = "greedy", equal_weights = FALSE, ...)$weights,
    function(...) mmd_solve(x, size = 9, ...)$weights,
    function(...) coef(mmd_path(x, 9, ...)),
    function(...) mmd_weights(x[1:9, ], x, ...)
  )
  for (call in calls) {
    expect_identical(with_seed(1, call()), with_seed(1, call(control = pure_search())))
  }
})

test_that("a tolerance and free weights are about the kernel's own MMD", {
  set.seed(12)
  x <- exp(random_rows(200, 3))
  q <- mmd_quantize(x, tolerance = 0.12, effort = 0.2)
  expect_lte(mmd(q$points, x), 0.12)
  q <- mmd_quantize(x, 15, equal_weights = FALSE, effort = 0.2)
  expect_close(q$mmd, mmd(q$points, x, weights = c(mmd_weights(q$points, x))), 1e-4)
  expect_lte(q$mmd, q$stages$mmd[q$stages$stage == "weights"])
})

test_that("a stronger setting trades the MMD for the columns, and a bad one is refused", {
  x <- with_seed(13, random_rows(800, 8))
  found <- lapply(c(0, 1, 10), function(margins) {
    with_seed(1, mmd_quantize(x, 80, control = mmd_control(margins = margins)))
  })
  expect_true(all(diff(vapply(found, `[[`, 0, "mmd")) > 0))
  expect_true(all(diff(vapply(found, function(q) share_error(x, q$points), 0)) < 0))
  for (bad in list(-1, NA, "yes", c(1, 2), Inf)) {
    expect_refusal(mmd_control(margins = bad), "margins")
  }
})

test_that("a part of a problem cancels the sketched error of the other parts", {
  set.seed(14)
  bound <- bind_tables(list(x = random_rows(600, 5)), kernel_energy())
  terms <- margin_terms(bound)
  searched <- with_margins(bound, terms)
  # The other parts have 6 rows too many near the middle of one column.
  middle <- abs(bound$values[1, ]) < 0.3
  error <- 6 * (proportions(middle) - proportions(!middle))
  in_middle <- function(error) {
    part <- list(
      share = 0.9, rows = 1L, weights = 0, margins = terms,
      sketch = margin_sketch(searched, 1:600, error)
    )
    sum(middle[run_engine(c(new_problem(bound, 60), list(part = part)), scored = FALSE)$indices])
  }
  expect_lte(in_middle(error), in_middle(0 * error) - 2)
  expect_gte(in_middle(-error), in_middle(0 * error) + 2)
})
