test_that("a factor's levels are strata and groups of their own, whatever their case", {
  gene <- rep(c("AA", "Aa", "aa"), c(10, 20, 30))
  expect_message(q <- mmd_quantize(1:60, 6, strata = factor(gene)), "Kept apart")
  expect_identical(gene[q$indices], rep(c("AA", "Aa", "aa"), 1:3))
  expect_message(q <- mmd_quantize(1:60, 20, groups = factor(gene)), "Kept apart")
  expect_identical(q$indices, 11:30)
  expect_message(codes <- read_labels(gene, "strata"), "Merged.*factor")
  expect_identical(max(codes), 1L)
})

test_that("one group that holds every row is pointed out", {
  expect_message(q <- mmd_quantize(cars, 5, groups = rep("a", 50)), "same value of `groups`")
  expect_length(q$indices, 50)
})
