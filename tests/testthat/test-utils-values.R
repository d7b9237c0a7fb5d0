test_that("columns are sorted exactly, also where single precision cannot tell values apart", {
  set.seed(1)
  x <- cbind(rnorm(700), 1.7e9 + runif(700), sample(c(-1e300, 0, 1e-300, 1e300), 700, TRUE))
  expect_identical(sorted_columns(x), apply(x, 2L, sort))
  expect_identical(sorted_columns(numeric()), numeric())
})

test_that("clamp() agrees with pmin() and pmax(), attributes too", {
  x <- matrix(c(-2, 0.5, NA, 3), 2, dimnames = list(c("a", "b"), NULL))
  expect_identical(clamp(x, 0, c(1, 2)), pmin(pmax(x, 0), c(1, 2)))
  expect_identical(clamp(5, 0, c(1, 9)), c(1, 5))
})

test_that("a message that was kept is given again only for the same columns and width", {
  skip_if_not_installed("withr")
  told <- function(name) {
    x <- stats::setNames(data.frame(1:9, 1), c("x", name))
    tryCatch(mmd_quantize(x, 2), mmdquant_message = conditionMessage)
  }
  first <- told("site")
  expect_match(told("year"), "year")
  expect_identical(told("site"), first)
  expect_false(identical(withr::with_options(list(cli.condition_width = 20), told("site")), first))
})
