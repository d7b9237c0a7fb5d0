# Rows 1, 12, 13 and 44 are empty.
spaced_rows <- c(NA, 1:10, NA, NA, 11:40, NA)
filled <- which(!is.na(spaced_rows))

spaced_table <- function(x) {
  x <- x[spaced_rows, ]
  for (j in which(vapply(x, is.character, NA))) x[-filled, j] <- c("", " ", NA, "")
  x
}

test_that("empty rows change no pick, whatever the rules", {
  x <- cbind(mixed_table(), w = 1:40, pair = rep(1:20, 2))
  pick <- function(x, rules) {
    arguments <- c(list(x, 8, effort = 0), eval(rules, x))
    with_seed(1, suppressMessages(do.call(mmd_quantize, arguments)))
  }
  rules <- expression(
    list(), list(weights = w), list(eligible = size > 45, fixed = which(w == 11)),
    list(strata = "paid"), list(groups = pair)
  )
  for (rule in rules) {
    clean <- pick(x, rule)
    q <- pick(spaced_table(x), rule)
    expect_identical(q$indices, filled[clean$indices])
    expect_identical(q[c("mmd", "profile", "rows")], c(clean[c("mmd", "profile")], rows = 44L))
    expect_identical(q$points, spaced_table(x)[q$indices, ])
  }
  expect_refusal(mmd_quantize(spaced_table(x), 5, fixed = 12), "Row 12 is fixed, but empty")
  expect_refusal(mmd_quantize(spaced_table(x), 41), "there are 40 rows")
})

test_that("empty rows count for nothing in the other functions", {
  x <- as.matrix(quakes[1:40, ])
  spaced <- x[spaced_rows, ]
  both <- function(f) lapply(list(x, spaced), function(x) with_seed(1, suppressMessages(f(x))))
  same <- function(f) do.call(expect_identical, both(f))
  moved <- function(f) with(list(rows = both(f)), expect_identical(rows[[2]], filled[rows[[1]]]))
  same(function(table) mmd(x[1:5, ], table))
  same(function(table) mmd(table, x[1:5, ], weights = table[, "mag"]))
  same(function(table) mmd(table, target_normal(colMeans(x), diag(5))))
  same(function(table) mmd_weights(x[1:5, ], table))
  moved(function(table) which(mmd_weights(table, x[1:5, ]) > 0))
  moved(function(table) which(mmd_solve(table, size = 6)$weights > 0))
  moved(function(table) which(coef(mmd_path(table, size = 6), step = 1) > 0))
  moved(function(table) attr(mmd_thin(table, 5), "indices"))
  moved(function(table) attr(mmd_thin(table, 5, score = -table), "indices"))
  moved(function(table) mmd_quantize_shards(list(table), 5, identity)$indices)
})

test_that("splits and folds keep the empty rows", {
  skip_if_not_installed("rsample")
  told <- capture_messages(folds <- mmd_vfold(quakes[spaced_rows, ], 2, effort = 0))
  expect_match(told, "Kept the empty rows 1, 12, 13, and 44", all = FALSE)
  expect_setequal(unlist(lapply(folds$splits, rsample::complement)), 1:44)
})

test_that("messages give rows the user's numbers", {
  x <- cars[spaced_rows, ]
  expect_message(mmd(cars, x), "Ignored the empty rows 1, 12, 13, and 44 of `target`")
  x$dist[20] <- Inf
  expect_refusal(mmd_quantize(x, 2), "Row 20 is infinite")
  expect_refusal(mmd_quantize(cars[spaced_rows, ], 2, weights = c(1:19, -1, 21:44)), "Value 20")
})

test_that("logical weights count as 0 and 1", {
  fast <- cars$speed > 15
  expect_equal(mmd(cars[1:5, ], cars, target_weights = fast), mmd(cars[1:5, ], cars[fast, ]))
})
