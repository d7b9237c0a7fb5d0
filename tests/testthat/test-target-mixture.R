simplex_draws <- function(m, dims) proportions(matrix(rexp(dims * m), m), 1)

expect_blends <- function(runs, lower, upper, total = 1) {
  expect_lt(max(abs(rowSums(runs) - total)), 1e-12)
  expect_true(all(t(runs) >= lower & t(runs) <= upper))
}

test_that("blends follow the law that rejection from the simplex gives", {
  set.seed(1)
  lower <- c(0.1, 0, 0.05, 0)
  for (upper in list(1, c(0.5, 0.1, 0.6, 0.3), c(0.3, 0.3, 0.3, 0.35))) {
    all <- simplex_draws(4e5, 4)
    kept <- all[colSums(t(all) < lower | t(all) > upper) == 0, ]
    drawn <- draw_target(target_mixture(lower, upper), 8000)
    gaps <- vapply(1:4, function(j) distribution_gap(drawn[[j]], kept[, j]), 0)
    expect_lt(max(gaps), 2 / sqrt(min(nrow(kept), 8000)))
  }
  share <- draw_target(target_mixture(numeric(20)), 8000)$x7
  expect_lt(distribution_gap(share, qbeta(ppoints(8000), 1, 19)), 0.02)
})

test_that("runs keep the sum and the bounds, however little the bounds leave", {
  set.seed(2)
  for (trial in 1:12) {
    dims <- c(2, 3, 7, 20)[trial %% 4 + 1]
    total <- sample(c(1, 100, 0.03), 1)
    centre <- total * drop(simplex_draws(1, dims))
    width <- function() total * 10^runif(dims, sample(c(-7, -2), 1), -1)
    lower <- pmax(centre - width(), 0)
    upper <- centre + width()
    kernel <- list(NULL, kernel_discrepancy(), kernel_gaussian())[[trial %% 3 + 1]]
    design <- quick_design(sample(c(1, 2, 15), 1), target_mixture(lower, upper, total), kernel)
    expect_blends(design, lower, upper, total)
    expect_identical(anyDuplicated(design), 0L)
  }
  expect_blends(quick_design(5, target_mixture(numeric(20), 0.0501)), 0, 0.0501)
})

test_that("a mixture design beats random blends and k-means centres", {
  set.seed(3)
  for (dims in c(3, 6)) {
    fresh <- simplex_draws(5000, dims)
    energy <- function(x) mmd(unname(as.matrix(x)), fresh, squared = TRUE)
    found <- energy(quick_design(30, target_mixture(numeric(dims))))
    expect_lt(found, mean(replicate(10, energy(simplex_draws(30, dims)))) / 4)
    expect_lt(found, energy(kmeans(fresh, 30, 100, algorithm = "MacQueen")$centers))
  }
  pair <- quick_design(5, target_mixture(c(a = 0.2, b = 0.3)))
  expect_close(sort(pair$a), 0.2 + 0.5 * ppoints(5, 0.5), 0.01)
})

test_that("a mixture takes a constraint, a held component and bounds for some", {
  set.seed(4)
  lower <- c(oil = 10, salt = 2, wax = 0, water = 30)
  target <- target_mixture(lower, c(wax = 20, salt = 2), 100, function(p) p$oil > 2 * p$wax)
  expect_output(print(target), "sums to 100, with a constraint>\n  oil    10 to 68")
  for (kernel in list(NULL, kernel_discrepancy())) {
    design <- expect_silent(quick_design(9, target, kernel))
    expect_named(design, names(lower))
    expect_blends(design, lower, c(100, 2, 20, 100), 100)
    expect_true(all(design$oil > 2 * design$wax))
  }
  expect_true(all(is.finite(design_criteria(design, target))))
})

test_that("a mixture is scored as geometry says, and plots", {
  set.seed(5)
  target <- target_mixture(c(a = 0, b = 0, c = 0))
  found <- design_criteria(t(rep(1 / 3, 3)), target)
  expect_close(found[["minimax"]], sqrt(2 / 3), 1e-3)
  expect_close(found[["margin"]], pbeta(1 / 3, 1, 2), 0.01)
  expect_close(mmd(diag(3), target), mmd(diag(3), simplex_draws(2e4, 3)), 0.02)
  withr::local_pdf(NULL)
  design <- quick_design(6, target)
  expect_true(is_blend(design, attr(design, "domain")))
  for (part in list(design, design[1, ], design[1:2])) {
    expect_identical(plot(part, main = "Blends"), part)
  }
})

test_that("impossible bounds are named", {
  expect_refusal(target_mixture(c(a = 0.7, b = 0.5)), "`lower`.*1.2: a = 0.7, b = 0.5")
  expect_refusal(target_mixture(c(a = 0, b = 0), 0.4), "`upper`.*0.8: a = 0.4, b = 0.4")
  expect_refusal(target_mixture(c(a = 0, b = 0.5), c(1, 0.4)), "`b` runs from 0.5 to 0.4")
  expect_refusal(target_mixture(c(a = -0.1, b = 0)), "`a` runs from -0.1")
  expect_refusal(target_mixture(c(a = 10, b = 20)), "total = 100")
  expect_refusal(target_mixture(c(0.1, 0.2, 0.7)), "`lower` must sum to less")
  expect_refusal(target_mixture(c(a = 0.2, b = 0), c(0.2, 1)), "two components vary")
  expect_refusal(target_mixture(c(a = 0, b = 0), c(z = 0.5)), "`z` is not among")
  expect_refusal(target_mixture(0), "at least two")
  expect_refusal(target_mixture(c(0, 0), total = 0), "`total`")
  expect_refusal(target_mixture(c(0, NA)), "`lower`")
  expect_refusal(quick_design(3, target_mixture(c(0, 0), 1, 1, function(p) p$x1 > 2)), "empty")
})

test_that("runs that move keep a sampler's linear equalities", {
  set.seed(6)
  blend <- target_sampler(function(m) simplex_draws(m, 4), function(p) p$x1 < 0.6)
  for (kernel in list(NULL, kernel_discrepancy())) {
    expect_blends(quick_design(15, blend, kernel), 0, c(0.6, 1, 1, 1))
  }
  draw <- function(m) {
    free <- data.frame(a = runif(m), b = rnorm(m), count = rpois(m, 3), kind = gl(2, 1, m))
    cbind(free, c = 10 - 3 * free$a - free$count, d = free$a + free$b)
  }
  design <- quick_design(15, target_sampler(draw, function(p) p$b < 0.5))
  expect_lt(max(abs(with(design, c(3 * a + count + c - 10, a + b - d)))), 1e-12)
})

test_that("a mixture is a target for tables too, whole or in some columns", {
  set.seed(7)
  target <- target_mixture(c(a = 0, b = 0, c = 0))
  tilted <- proportions(matrix(rgamma(900, 1:3 / 2), 300, byrow = TRUE), 1)
  colnames(tilted) <- target$names
  expect_close(colSums(tilted * mmd_weights(tilted, target)), rep(1 / 3, 3), 0.02)
  shift <- (mean(tilted[, "a"]) - 1 / 3) * sqrt(18)
  expect_close(mmd_balance(tilted, target, cols = "a")$smd, shift, 0.02)
})
