gaussian_block <- function(a, b) plain_gram(as.matrix(a), as.matrix(b), kernel_gaussian(1))

greedy_rows <- function(x, ...) mmd_quantize(x, 8, ..., method = "greedy")$indices

test_that("distances, Gram matrices and functions agree with the built-in kernels", {
  set.seed(1)
  x <- scale(random_rows(300, 3))
  gram <- gaussian_block(x, x)
  weights <- rexp(300)
  cases <- list(
    list(dist(x), kernel_energy(), kernel_energy()),
    list(plain_gram(x), kernel_precomputed(), kernel_energy()),
    list(gram, kernel_precomputed(), kernel_gaussian(1)),
    list(as.data.frame(gram), kernel_precomputed(), kernel_gaussian(1)),
    list(x, kernel_function(gaussian_block), kernel_gaussian(1))
  )
  for (case in cases) {
    expect_identical(greedy_rows(case[[1]], case[[2]]), greedy_rows(x, case[[3]]))
    for (method in c("prox", "greedy")) {
      q <- mmd_quantize(case[[1]], 12, case[[2]], method = method, weights = weights, scale = FALSE)
      expected <- mmd(x[q$indices, ], x, case[[3]], target_weights = weights, scale = FALSE)
      expect_close(q$mmd, expected)
    }
  }
})

test_that("a function on many rows is called in blocks, with the same answer", {
  set.seed(1)
  x <- rnorm(stored_function_rows + 50)
  largest <- 0
  kernel <- kernel_function(function(a, b) {
    largest <<- max(largest, length(a) * length(b))
    exp(-outer(a, b, `-`)^2 / 2)
  })
  q <- mmd_quantize(x, 5, kernel, effort = 0)
  expect_close(q$mmd, mmd(q$points, x, kernel_gaussian(1)))
  expect_lte(q$mmd, mmd_quantize(x, 5, kernel_gaussian(1), method = "greedy")$mmd * 1.001)
  expect_close(mmd(x[1:9], x, kernel), mmd(x[1:9], x, kernel_gaussian(1)))
  expect_lt(largest, length(x)^2 / 4)
})

test_that("mmd() takes row numbers, or the rows themselves, of a stored target", {
  x <- with_seed(1, random_rows(40))
  gram <- gaussian_block(x, x)
  rows <- c(3, 9, 9, 40)
  expected <- subset_squared_mmd(gram, rows)
  expect_close(mmd(rows, gram, kernel_precomputed(), squared = TRUE), expected)
  expect_close(mmd(gram[rows, ], gram, kernel_precomputed(), squared = TRUE), expected)
  expect_close(mmd(rows, dist(x)), mmd(x[rows, ], x, scale = FALSE))
  expect_equal(kernel_matrix(gram, kernel = kernel_precomputed()), gram)
})

test_that("stored values may be integers, huge, tiny or offset", {
  x <- with_seed(1, round(100 * random_rows(60)))
  distances <- dist(x, "manhattan")
  gram <- -as.matrix(distances)
  squared <- subset_squared_mmd(gram, 1:7)
  stored <- function(gram) mmd(1:7, gram, kernel_precomputed(), squared = TRUE)
  expect_close(stored(array(as.integer(gram), dim(gram))), squared)
  expect_close(stored(gram + 1e9), squared)
  for (unit in c(1e200, 1e-200)) {
    expect_close(stored(gram * unit), squared * unit)
    q <- mmd_quantize(distances * unit, 5)
    expect_close(q$mmd^2, subset_squared_mmd(gram, q$indices) * unit)
  }
})

test_that("distances come back as distances, with their labels", {
  q <- with_seed(1, mmd_quantize(eurodist, 4))
  expect_s3_class(q$points, "dist")
  expect_equal(as.matrix(q$points), as.matrix(eurodist)[q$indices, q$indices])
  expect_identical(mmd_quantize(dist(5), 1)$mmd, 0)
  expect_subset(mmd_quantize(dist(rep(1, 6)), 2)$indices, 2, 6)
})

test_that("a function sees lists, strings and data frames as they came", {
  set.seed(1)
  curves <- lapply(1:30, function(i) rnorm(i))
  means <- function(curves) cbind(vapply(curves, mean, 0))
  by_mean <- kernel_function(function(a, b) gaussian_block(means(a), means(b)))
  q <- mmd_quantize(curves, 4, by_mean)
  expect_identical(q$points, curves[q$indices])
  expect_close(q$mmd, mmd(means(q$points), means(curves), kernel_gaussian(1), scale = FALSE))
  expect_close(mmd(q$points, curves, by_mean), q$mmd)

  same <- kernel_function(function(a, b) outer(a, b, `==`))
  words <- rep(c("a", "b", "c"), c(10, 20, 30))
  expect_identical(mmd_quantize(words, 6, same)$points, c("a", "b", "b", "c", "c", "c"))
  expect_identical(kernel_matrix("a", c("a", "b"), same), cbind(1, 0))

  petals <- kernel_function(function(a, b) gaussian_block(a$Petal.Width, b$Petal.Width))
  expected <- mmd(iris$Petal.Width[1:9], iris$Petal.Width, kernel_gaussian(1))
  expect_close(mmd(iris[1:9, ], iris, petals), expected)
})

test_that("a function's columns are standardised as the built-in kernels' are", {
  set.seed(1)
  x <- cbind(rnorm(40, 1e9), rexp(40) * 1e200, 5)
  weights <- rexp(40)
  scaled <- function(kernel) suppressMessages(mmd(x[1:6, ], x, kernel, target_weights = weights))
  expect_close(scaled(kernel_function(gaussian_block)), scaled(kernel_gaussian(1)), 1e-6)
})

test_that("an indefinite kernel's negative square is reported", {
  gram <- -as.matrix(dist(c(-1, 0, 1)))^4
  expect_message(value <- mmd(2, gram, kernel_precomputed()), "came out negative")
  expect_identical(value, 0)
})

test_that("bad Gram matrices and distances are refused, with the place", {
  pick <- function(x, kernel = kernel_precomputed()) mmd_quantize(x, 1, kernel)
  for (x in list(matrix(1, 2, 3), matrix("a"), 1:4, matrix(0, 0, 0), iris[1:5, ])) {
    expect_refusal(pick(x), "square numeric")
  }
  expect_refusal(pick(replace(diag(3), 6, NA)), "Row 3 has NA in column 2")
  expect_refusal(pick(replace(diag(200), 200 * 199 + 150, 0.5)), "symmetric.*200")
  expect_refusal(pick(as.matrix(dist(1:3))), "as.dist")
  expect_refusal(pick(eurodist, kernel_gaussian()), "kernel_energy")
  for (bad in c(NA, Inf, -1)) {
    expect_refusal(pick(replace(dist(1:4), 5, bad), kernel_energy()), "rows 2 and 4")
  }
  for (size in list(9L, NULL, "a", 2:3)) {
    expect_refusal(pick(structure(1:3, Size = size, class = "dist"), kernel_energy()), "valid")
  }
  for (rows in list(0, 22, 1.5, NA, "Rome", integer(), factor(1), diag(21), diag(2))) {
    expect_refusal(mmd(rows, eurodist), "from 1 to 21")
  }
})

test_that("a function that fails or returns nonsense gives a clean error", {
  refuse <- function(f, pattern, x = 1:5) {
    expect_refusal(mmd_quantize(x, 2, kernel_function(f), scale = FALSE), pattern)
  }
  refuse(function(a, b) stop("no {stop('evaluated')}"), "`f` failed.*no \\{stop")
  refuse(function(a) 1, "`f` failed")
  refuse(function(a, b) NULL, "numeric matrix")
  refuse(function(a, b) a * b, "numeric matrix")
  refuse(function(a, b) outer(a, b, paste), "numeric matrix")
  refuse(function(a, b) outer(a, b) / 0, "finite")
  refuse(function(a, b) outer(a, b, `-`), "symmetric")
  refuse(outer, "not empty", list())
  refuse(outer, "a table, a vector or a list", sum)
  calls <- 0
  fails_later <- function(a, b) if ((calls <<- calls + 1) < 5) outer(a, b) else stop("late")
  refuse(fails_later, "late", seq_len(stored_function_rows + 1))
  expect_refusal(mmd(1:3, faithful, kernel_function(outer)), "of one kind")
  expect_refusal(mmd(cars, faithful, kernel_function(outer)), "of one kind")
})
