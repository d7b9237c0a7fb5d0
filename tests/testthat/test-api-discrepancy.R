test_that("discrepancies match scipy's values", {
  x <- (rbind(c(1, 3), c(2, 6), c(3, 2), c(4, 5), c(5, 1), c(6, 4)) - 0.5) / 6
  found <- c(
    discrepancy(x, squared = TRUE), discrepancy(x, "wraparound", TRUE),
    discrepancy(x, "mixture", TRUE), discrepancy(x, "star")
  )
  scipy <- c(0.008142039609053464, 0.01684670781892894, 0.014895592206789487, 0.06833606212558091)
  expect_close(found, scipy, 1e-12)
})

test_that("discrepancies match DiceDesign's", {
  skip_if_not_installed("DiceDesign")
  x <- with_seed(1, matrix(runif(120), 30))
  peer <- DiceDesign::discrepancyCriteria(x, c("C2", "W2", "L2star"))
  found <- vapply(c("centered", "wraparound", "star"), discrepancy, 0, x = x)
  expect_close(found, unlist(peer[c("DisC2", "DisW2", "DisL2star")]), 1e-11)
})

test_that("each instruction set gives the textbook formulas, corners and copies included", {
  set.seed(2)
  on_each_instruction_set(function(set) {
    for (type in discrepancy_types) {
      for (shape in list(c(1, 1), c(1, 7), c(9, 1), c(33, 3), c(70, 200))) {
        x <- matrix(sample(c(0, 0.5, 1, runif(40)), prod(shape), TRUE), shape[1])
        expect_close(discrepancy(x, type, TRUE), plain_discrepancy(x, type), 1e-10)
      }
    }
  })
})

test_that("the star discrepancy is the integral that defines it", {
  x <- rbind(c(0.1, 0.7), c(0.45, 0.2), c(0.8, 0.55))
  at <- ppoints(400, 0.5)
  share <- outer(at, x[, 1], `>`) %*% t(outer(at, x[, 2], `>`)) / 3
  expect_close(discrepancy(x, "star", TRUE), mean((share - outer(at, at))^2), 1e-4)
})

test_that("the kernels serve mmd(), kernel_matrix() and mmd_quantize()", {
  x <- with_seed(3, matrix(runif(120), 40))
  weights <- proportions(1:40)
  box <- target_uniform(c(-5, 1e9, 0), c(5, 1e9 + 1024, 1e-200))
  own_units <- t(t(x) * c(10, 1024, 1e-200) + c(-5, 1e9, 0))
  for (type in discrepancy_types) {
    kernel <- kernel_discrepancy(type)
    gram <- plain_product_gram(x, x, type)
    expect_close(kernel_matrix(x, kernel = kernel), gram)
    found <- mmd(own_units, box, kernel, weights = weights, squared = TRUE)
    expect_close(found, plain_discrepancy(x, type, weights), 1e-7)
    picked <- mmd_quantize(x, 5, kernel, effort = 0)
    expect_close(picked$mmd^2, subset_squared_mmd(gram, picked$indices))
  }
})

test_that("vectors, data frames and whole numbers are designs too", {
  expect_close(discrepancy(ppoints(10, 0.5), squared = TRUE), 1 / 1200)
  corners <- expand.grid(a = 0:1, b = 0:1)
  expect_close(discrepancy(corners)^2, plain_discrepancy(corners))
})

test_that("bad input to discrepancy() is refused", {
  expect_refusal(discrepancy(), "`x` must be given")
  expect_refusal(discrepancy(cbind(0.5, c(0.2, 1.5))), "unit cube.*Row 2 has 1.5 in column 2")
  expect_refusal(discrepancy(c(0.5, NA)), "`x`")
  expect_refusal(discrepancy(c(0.5, Inf)), "`x`")
  expect_refusal(discrepancy(data.frame(a = c("u", "v"))), "`x`")
  expect_refusal(discrepancy(matrix(0, 0, 2)), "`x`")
  expect_refusal(discrepancy(0.5, "centred"), "`type` must be one of")
  expect_refusal(discrepancy(0.5, squared = NA), "`squared`")
  expect_refusal(discrepancy(matrix(0.5, 2, 201)), "at most 200", "mmdquant_error_size")
})
