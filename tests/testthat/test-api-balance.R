ks_between <- function(a, b) unname(suppressWarnings(stats::ks.test(a, b, exact = FALSE))$statistic)

test_that("each number and each level is compared as base R would", {
  x <- mixed_table()
  part <- x[c(1:9, 30:34), ]
  balance <- mmd_balance(part[6:1], x)
  expect_s3_class(balance, c("mmd_balance", "data.frame"), exact = TRUE)
  expect_identical(balance$column, rep(names(x)[-1], c(1, 2, 4, 1, 1)))
  expect_identical(balance$level[2:7], c(NA, "(missing)", levels(factor(x$town)), "(missing)"))
  columns <- function(x) {
    towns <- lapply(c("Lyon", "Porto", "Z\u00fcrich", NA), function(town) x$town %in% town)
    lapply(c(list(x$size, x$count, is.na(x$count)), towns, list(x$day, x$paid)), as.double)
  }
  smd <- function(a, b) (mean(a, na.rm = TRUE) - mean(b, na.rm = TRUE)) / sd(b, na.rm = TRUE)
  expect_equal(balance$smd, mapply(smd, columns(part), columns(x)))
  expect_equal(balance$ks, mapply(ks_between, columns(part), columns(x)))
  expect_equal(balance$target_mean, vapply(columns(x), mean, 0, na.rm = TRUE))
  expect_identical(mmd_balance(part, x, cols = "size")$smd, balance$smd[1])
})

test_that("a factor's levels keep their order", {
  months <- factor(month.abb[airquality$Month], month.abb)
  expect_identical(mmd_balance(months[1:9], rev(months))$level, month.abb[5:9])
})

test_that("whole weights are copies of rows", {
  times <- rep_len(0:3, 150)
  weighted <- mmd_balance(iris[1:60, ], iris, weights = times[1:60], target_weights = rev(times))
  copied <- mmd_balance(iris[rep(1:60, times[1:60]), ], iris[rep(1:150, rev(times)), ])
  fields <- c("ks", "mean", "target_mean", "tail_low", "tail_high")
  expect_equal(weighted[fields], copied[fields])
  effective <- sum(times[1:60])^2 / sum(times[1:60]^2)
  expect_close(weighted$smd_random[1], sqrt(2 / pi / effective), 0.01)
})

test_that("tails and rare levels show", {
  target <- data.frame(size = 1:200, kind = rep(c("common", "rare"), c(198, 2)))
  balance <- mmd_balance(target[c(1, 2, 51:68), ], target)
  expect_equal(c(balance$tail_low[1], balance$tail_high[1]), c(4, 0))
  expect_output(expect_invisible(print(balance)), "Absent: kind: rare")
  expect_output(print(balance, n = 1), "2 more")
  new <- mmd_balance(transform(target, kind = "new"), target)
  expect_identical(new$smd[new$level %in% "new"], Inf)
  expect_silent(with_device(plot(new)))
})

test_that("the chance columns are the mean gaps of random samples", {
  set.seed(1)
  x <- data.frame(
    smooth = rnorm(400), count = rpois(400, 2), zeros = rexp(400) * (runif(400) < 0.3),
    rare = 1:400 <= 6, third = 1:400 %% 3 == 0
  )
  simulated <- function(n, replace) {
    rowMeans(replicate(2000, gaps(values[sample(400, n, replace), ], n)))
  }
  values <- as.matrix(x)
  gaps <- function(drawn, n) {
    ks <- function(j) max(abs(findInterval(sorted[, j], sort(drawn[, j])) / n - below[, j]))
    c(abs(colMeans(drawn) - centre) / spread, vapply(1:5, ks, 0))
  }
  sorted <- apply(x, 2, sort)
  below <- apply(sorted, 2, function(values) findInterval(values, values)) / 400
  centre <- colMeans(x)
  spread <- apply(x, 2, sd)
  chance <- function(balance) c(balance$smd_random, balance$ks_random)
  expect_close(chance(mmd_balance(x[1:30, ], x)), simulated(30, TRUE), 0.07)
  q <- mmd_quantize(x, 240, effort = 0)
  expect_close(chance(mmd_balance(q, x)), simulated(240, FALSE), 0.07)
})

test_that("the chance KS distance allows for ties, from five rows up", {
  set.seed(2)
  columns <- list(
    smooth = rnorm(500), rounded = round(rnorm(500)), zeros = c(numeric(350), rexp(150)),
    grades = rep(1:5, 100), rare = c(numeric(475), 1:25)
  )
  for (x in columns) {
    share <- as.vector(table(x)) / 500
    for (n in c(5, 20, 200)) {
      gaps <- apply(rmultinom(2000, n, share) / n - share, 2, function(gap) max(abs(cumsum(gap))))
      expect_close(mmd_balance(x[1:n], x)$ks_random, mean(gaps), 0.1)
    }
  }
})

test_that("R's generator is left alone", {
  set.seed(1)
  state <- .Random.seed
  balance <- mmd_balance(cars[1:9, ], cars)
  expect_identical(.Random.seed, state)
  expect_identical(with_seed(2, mmd_balance(cars[1:9, ], cars)), balance)
})

test_that("a subset brings its columns, and a partition its parts", {
  q <- mmd_quantize(iris, 10, cols = -1, effort = 0)
  expect_identical(mmd_balance(q, iris)$smd, mmd_balance(q$points[-1], iris[-1])$smd)
  expect_refusal(mmd_balance(q), "`target` must be given")
  part <- factor(c(NA, rep(c("b", "a"), c(20, 30))))
  partition <- structure(list(part = part), class = "mmd_partition")
  balance <- suppressMessages(mmd_balance(partition, rbind(NA, cars)))
  expect_identical(balance$part, rep(c("a", "b"), 2))
  expect_equal(balance$smd[c(2, 4)], mmd_balance(cars[1:20, ], cars)$smd)
  expect_refusal(mmd_balance(partition, cars), "51 rows")
})

test_that("splits and folds are compared with their own data", {
  skip_if_not_installed("rsample")
  split <- with_seed(1, rsample::initial_split(cars))
  balance <- mmd_balance(split)
  expect_equal(balance$ks[balance$part == "testing"], mmd_balance(rsample::testing(split), cars)$ks)
  folds <- with_seed(1, rsample::vfold_cv(iris, 3, repeats = 2))
  balance <- mmd_balance(folds, cols = 1:2)
  held_out <- rsample::assessment(folds$splits[[5]])
  expect_equal(balance$smd[balance$part == "Repeat2 Fold2"], mmd_balance(held_out, iris)$smd[1:2])
  balance <- mmd_balance(mmd_vfold(iris, 3))
  expect_lt(mean(abs(balance$smd)), mean(balance$smd_random) / 2)
  expect_output(print(balance), "5 columns in 3 parts.*worst part")
  with_device({
    before <- par("mfrow", "mar", "oma")
    expect_invisible(plot(balance, main = "Folds", xlab = "Gap"))
    expect_equal(drawn_points()[[1]]$x, balance$smd)
    expect_identical(par("mfrow", "mar", "oma"), before)
  })
  expect_s3_class(balance[c("column", "smd")], "data.frame", exact = TRUE)
})

test_that("the plot sets unequal parts against the chance of the smallest", {
  balance <- mmd_balance(with_seed(1, mmd_partition(swiss, c(large = 3, small = 1))))
  small <- balance[balance$part == "small", ]
  with_device({
    plot(balance)
    right_ends <- lapply(drawn("C_rect"), function(call) rev(unname(call[[3]])))
    expect_equal(right_ends, list(small$smd_random, small$ks_random))
  })
})

test_that("a gap that rounds to zero prints without a sign", {
  expect_output(print(mmd_balance(1:9 - 1e-6, 1:9)), " 0.000 ", fixed = TRUE)
  expect_no_match(capture_output(print(mmd_balance(1:9 - 1e-6, 1:9))), "-0.000", fixed = TRUE)
})

test_that("a distribution is a target too", {
  x <- with_seed(1, data.frame(load = rnorm(50, 3, 2), metal = rep(c("tin", "zinc"), c(20, 30))))
  target <- target_marginals(metal = c("tin", "zinc"), load = function(p) qnorm(p, 3, 2))
  balance <- mmd_balance(x, target)
  expect_close(balance$smd, c(-0.2, 0.2, (mean(x$load) - 3) / 2), 2e-3, floor = 1)
  expect_close(balance$ks[3], stats::ks.test(x$load, "pnorm", 3, 2)$statistic, 1e-3)
  expect_identical(mmd_balance(x, target, cols = "load")$column, "load")
})

test_that("for separate samples, chance is the mean gap between two of them", {
  set.seed(3)
  draw <- function(rows) cbind(rnorm(rows), rpois(rows, 2), runif(rows) < 0.2)
  gaps <- function(x, y) {
    signs <- rep(c(1 / nrow(x), -1 / nrow(y)), c(nrow(x), nrow(y)))
    both <- rbind(x, y)
    ks <- function(values) max(abs(cumsum(rowsum(signs, values))))
    c(abs(colSums(signs * both)) / sqrt(diag(var(y))), apply(both, 2, ks))
  }
  chance <- function(x, y) unlist(mmd_balance(x, y)[c("smd_random", "ks_random")])
  for (sizes in list(c(300, 60), c(30, 100))) {
    average <- function(times, f) rowMeans(replicate(times, f(draw(sizes[1]), draw(sizes[2]))))
    expect_close(average(8, chance), average(500, gaps), 0.12)
  }
})

test_that("only a separate sample adds its own sampling to chance", {
  set.seed(4)
  # The chance gap of the first column, over that of one sample from a population.
  widening <- function(x, target, ...) {
    weights <- 1 + 1e-9 * seq_len(NROW(as_fit(target)$x))
    found <- quietly(mmd_balance(x, target, ...))$smd_random[1]
    found / quietly(mmd_balance(x, target, ..., target_weights = weights))$smd_random[1]
  }
  draw <- function(rows) {
    data.frame(
      count = rbinom(rows, 2, 0.5), kind = sample(c("a", "b"), rows, TRUE), size = rnorm(rows)
    )
  }
  target <- draw(300)
  target$size[1:9] <- NA
  other <- draw(100)
  rows <- sample(300, 100)
  renamed <- `row.names<-`(target[rows, 3:1], NULL)
  both <- sqrt(1 + 100 / 300)
  expect_widening <- function(factor, ...) expect_close(widening(...), factor, 0.005)
  expect_widening(both, other, target)
  expect_widening(both, rbind(target[rows[-1], ], other[1, ]), target)
  expect_widening(2, target, other)
  expect_widening(1, target[rows, ], target)
  expect_widening(1, renamed, target)
  expect_widening(1, target[sample(300, replace = TRUE), ], target)
  expect_widening(1, target[rows, ], target, weights = 1:100)
  expect_widening(1, as.matrix(target[rows, -2]), as.matrix(target[-2]))
  expect_widening(1, other, quietly(mmd_quantize(target, 50, effort = 0)))
  effective <- sum(1:100)^2 / sum((1:100)^2)
  expect_widening(sqrt(1 + effective / 300), other, target, weights = 1:100)

  # Few distinct rows: the other columns tell, or else the row names.
  expect_widening(1, renamed, target, cols = "count")
  expect_widening(both, other, target, cols = "count")
  expect_widening(1, target[c(rows, rows[1]), 1:2], target[1:2])
  expect_widening(both, other[1:2], target[1:2])
  expect_widening(1, target$count[rows], target$count)
  expect_widening(2, target$count, other$count)

  q <- quietly(mmd_quantize(target, 100, effort = 0))
  expect_widening(sqrt(200 / 299), q, target[300:1, ])
  expect_widening(both, q, draw(300))

  skip_if_not_installed("Matrix")
  sparse <- Matrix::rsparsematrix(400, 30, 0.2)
  expect_widening(1, sparse[rows, ], sparse[1:300, ])
  expect_widening(1, as.matrix(sparse[rows, ]), sparse[1:300, ])
  expect_widening(both, sparse[301:400, ], sparse[1:300, ])
})
