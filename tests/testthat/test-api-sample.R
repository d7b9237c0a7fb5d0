test_that("inclusion probabilities are proportional, and capped at 1", {
  size <- c(100, 30, 0, 1:9)
  s <- with_seed(1, mmd_sample(1:12, 5, prob = size))
  expected <- c(1, 1, 0, 3 * (1:9) / 45)
  expect_subset(s$indices, 5, 12)
  expect_equal(s$inclusion, expected[s$indices])
  expect_equal(s$weights, (1 / s$inclusion) / sum(1 / s$inclusion))
  expect_equal(s$mmd, mmd(s$points, 1:12, weights = s$weights))
  expect_identical(mmd_sample(1:3, 3)$inclusion, c(1, 1, 1))
  expect_identical(mmd_sample(1:3, 2, prob = c(1, 0, 5))$indices, c(1L, 3L))
})

test_that("rows are drawn as often as their probabilities say, which subsets are not", {
  x <- with_seed(1, data.frame(a = c(8, rexp(22)), size = runif(23, 1, 6), kind = 1:23 %% 3))
  runs <- 300
  worst <- function(draw, probability) {
    worst_frequency(tabulate(replicate(runs, draw()$indices), 23), probability, runs)
  }
  expect_lt(worst(function() mmd_sample(x, 5, effort = 0), 5 / 23), 4)
  unequal <- function() mmd_sample(x, 7, prob = size, strata = kind, effort = 0)
  expect_lt(worst(unequal, 7 * x$size / sum(x$size)), 4)
  expect_gt(worst(function() mmd_quantize(x, 5, effort = 0), 5 / 23), 6)
})

test_that("the samples to draw from hold each row as often as it is due, and none twice", {
  set.seed(1)
  for (rows in c(40, 900, 6000)) {
    input <- read_input(random_rows(rows), list(kernel = kernel_energy(), scale = TRUE))
    inclusion <- rows / 4 * proportions(runif(rows, 1, 5))
    samples <- build_samples(new_comparison(input)$bound, inclusion, NULL, 0.2)
    expect_equal(nrow(samples), rows / 4)
    expect_lt(max(abs(tabulate(samples, rows) - ncol(samples) * inclusion)), 1)
    expect_true(all(apply(samples, 2L, anyDuplicated) == 0L))
  }
})

test_that("a sample has n distinct rows, and each stratum its share", {
  for (seed in 1:25) {
    set.seed(seed)
    rows <- sample(c(5:60, 1500), 1)
    n <- sample.int(rows, 1)
    x <- data.frame(a = rnorm(rows), size = rexp(rows)^2, kind = factor(sample(4, rows, TRUE)))
    s <- quietly(mmd_sample(x, n, prob = "size", strata = "kind", effort = 0))
    expect_subset(s$indices, n, rows)
    due <- tapply(inclusion_probabilities(x$size, n), x$kind, sum)
    expect_lt(max(abs(table(s$points$kind) - due)), 1 + 1e-9)
  }
})

test_that("a sample is far closer to the table than a random one", {
  for (prob in list(NULL, quakes$stations)) {
    set.seed(1)
    random <- replicate(10, {
      rows <- sample(1000, 60, prob = prob)
      mmd(quakes[rows, ], quakes, weights = if (!is.null(prob)) 1 / prob[rows])^2
    })
    expect_lt(mmd_sample(quakes, 60, prob = prob, effort = 0.3)$mmd^2, mean(random) / 3)
  }
})

test_that("a sample's summary is weighted, and it goes into survey", {
  s <- with_seed(1, mmd_sample(iris, 20, prob = "Petal.Width", cols = -1))
  expect_output(print(s), "20 of 150 rows")
  shown <- summary(s)
  expect_equal(shown$numbers$subset_mean[1], sum(s$weights * s$points$Sepal.Width))
  expect_equal(shown$levels$subset_share, c(rowsum(s$weights, s$points$Species)))
  withr::local_pdf(NULL)
  expect_invisible(plot(s))
  skip_if_not_installed("survey")
  design <- survey::svydesign(~1, probs = s$inclusion, data = s$points)
  expect_equal(survey::svymean(~Sepal.Width, design)[[1]], shown$numbers$subset_mean[1])
})

test_that("bad arguments to a sample get an error that names them", {
  for (prob in list("sped", 1:3, c(-1, 1:49), c(NA, 1:49), numeric(50), letters[rep(1:2, 25)])) {
    expect_refusal(mmd_sample(cars, 5, prob = prob), "`prob`")
  }
  expect_refusal(mmd_sample(1:4, 3, prob = c(1, 1, 0, 0)), "Only 2 rows")
  expect_refusal(mmd_sample(cars, 51), "`n`")
})
