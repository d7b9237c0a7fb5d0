test_that("the tolerance is met with at most a tenth more rows than the fewest that do", {
  set.seed(1)
  x <- matrix(rnorm(600), 300)
  reached <- vapply(1:45, function(n) mmd_quantize(x, n, effort = 0)$mmd, 0)
  for (tolerance in c(2, 0.4, 0.2, 0.13, 0.09)) {
    q <- mmd_quantize(x, tolerance = tolerance, effort = 0)
    expect_lte(mmd(q$points, x), tolerance)
    expect_lte(length(q$indices), 1.1 * min(which(reached <= tolerance)))
  }
})

test_that("a tolerance that only the whole table meets gives the whole table", {
  set.seed(1)
  expect_identical(mmd_quantize(rnorm(30), tolerance = 1e-9, effort = 0)$indices, 1:30)
  expect_length(quietly(mmd_quantize(rep(3, 20), tolerance = 1e-9))$indices, 1)
})

test_that("a tolerance goes with every rule", {
  for (seed in 1:12) {
    set.seed(seed)
    problem <- random_problem(80)
    sized <- try_problem(problem, effort = 0)
    if (is.null(sized)) next
    problem$n <- NULL
    q <- try_problem(problem, tolerance = 1.3 * sized$mmd + 1e-6, effort = 0)
    expect_lte(q$mmd, 1.3 * sized$mmd + 1e-6)
    expect_lte(length(q$indices), length(sized$indices))
    expect_true(keeps_hard_rules(problem, q$indices), info = seed)
  }
})

test_that("a tolerance out of reach says how near the search came", {
  set.seed(1)
  expect_error(
    mmd_quantize(1:60, tolerance = 0.01, eligible = 1:30, effort = 0), "eligible.*lowest MMD",
    class = "mmdquant_error_rules"
  )
  expect_error(mmd_quantize(1:9, tolerance = 1, eligible = integer()), "Only 0 rows")
})

test_that("exactly one of n and tolerance is given", {
  expect_error(mmd_quantize(1:9), "Either", class = "mmdquant_error")
  expect_error(mmd_quantize(1:9, 3, tolerance = 1), "not both", class = "mmdquant_error")
  for (tolerance in list(0, -1, NA, "1", 1:2)) {
    expect_error(mmd_quantize(1:9, tolerance = tolerance), "tolerance", class = "mmdquant_error")
  }
})
