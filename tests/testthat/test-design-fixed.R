test_that("runs outside the domain are returned, and do not steer the new ones", {
  made <- data.frame(a = c(5, 7.25, -3), b = c(0.5, 9, 4))
  defined_inside <- function(p) sqrt(p$a) < p$b
  targets <- list(
    target_uniform(c(a = 0, b = 0), 1), target_uniform(c(a = 0, b = 0), 1, defined_inside),
    target_marginals(a = qunif, b = 1:3), target_mixture(c(a = 0, b = 0)),
    target_normal(c(a = 0, b = 0), diag(2), function(p) abs(p$a) < 1)
  )
  for (target in targets) {
    expect_message(both <- with_seed(1, quick_design(9, target, fixed = made)), "rows 1, 2, 3")
    expect_identical(as.data.frame(both[1:3, ]), made)
    expect_equal(c(both[4:9, ]), c(with_seed(1, quick_design(6, target))))
  }
  narrow <- target_sampler(function(m) data.frame(a = runif(m), b = runif(m)))
  expect_message(both <- quick_design(23, narrow, fixed = made), "3 runs")
  expect_close(colMeans(both[-(1:3), ]), c(0.5, 0.5), 0.05)
})

test_that("runs inside still count, even if rounding has put them just outside", {
  set.seed(2)
  made <- data.frame(x1 = c(3, 0.125, -0.001, 0.375))
  expect_message(both <- quick_design(7, unit_cube(1), fixed = made), "1 run in `fixed` lies")
  expect_identical(both$x1[1:4], made$x1)
  expect_true(all(both$x1[5:7] > 0.5))
  expect_message(scored <- design_criteria(both, unit_cube(1)), "not scored")
  expect_close(scored[["discrepancy"]], discrepancy(cbind(pmax(both$x1[-1], 0))))
  blend <- target_mixture(c(a = 0, b = 0, c = 0))
  weighed <- round(as.data.frame(quick_design(7, blend)), 2)
  both <- expect_silent(quick_design(12, blend, fixed = weighed))
  expect_identical(as.data.frame(both[1:7, ]), weighed)
})

test_that("a second stage may drop levels", {
  set.seed(3)
  made <- data.frame(alloy = c("tin", "steel"), blades = c(3L, 9L), grade = factor(c("b", "c")))
  target <- target_marginals(alloy = c("steel", "zinc"), blades = 3:4, grade = factor(c("a", "b")))
  expect_message(both <- quick_design(6, target, fixed = made), "2 runs")
  expect_identical(lapply(both[1:2, ], as.character), lapply(made, as.character))
  expect_identical(sort(both$alloy[3:6]), rep(c("steel", "zinc"), each = 2))
  expect_identical(lapply(both, class), lapply(made, class))
})
