test_that("a category is one coordinate that weighs as one column", {
  set.seed(1)
  x <- sample(letters, 200, TRUE)
  points <- as_points(x)
  expect_identical(points$values, t(match(x, unique(x)) - 1))
  expect_equal(sum(point_distances(points)^2), sum(plain_distances(scale(1:200))^2))
  for (same in list(factor(x, c("unused", rev(letters))), chartr("a-z", "n-za-m", x))) {
    expect_identical(as_points(same)[1:3], points[1:3])
  }
  flag <- x < "h"
  w <- runif(200)
  for (scale in c(TRUE, FALSE)) {
    words <- as_points(ifelse(flag, "yes", "no"), w, scale)
    numbers <- as_points(flag, w, scale)
    expect_equal(words$unit * point_distances(words), numbers$unit * point_distances(numbers))
  }
})

test_that("case and space do not split a level, and blanks are NA", {
  expect_message(points <- as_points(c("a", " A\u00a0", "b", NA, "", "b")), "Merged levels")
  expect_identical(points$values, t(c(0, 0, 1, 2, 2, 1)))
  expect_identical(as_points(c("caf\xe9", "b", "caf\xe9"))$values, t(c(0, 1, 0)))
})

test_that("an ordered factor is its rank", {
  x <- ordered(c("high", "low", NA, "top", "low"), c("low", "mid", "high", "top"))
  w <- c(1, 0, 2, 3, 4)
  expect_equal(table_distances(x, w), table_distances(as.integer(x), w))
})

test_that("ids are ignored, unless there is nothing else", {
  for (rows in c(5, many_levels + 1)) {
    x <- data.frame(id = paste0("r", seq_len(rows)), a = seq_len(rows))
    expect_message(points <- as_points(x), "`id`.*like an id")
    expect_identical(points$labels, "a")
  }
  expect_message(points <- as_points(letters), "only column")
  expect_identical(points$values, t(0:25 + 0))
})

test_that("numbers, dates and times in text are read as such", {
  same <- function(text, value) {
    expect_match(capture_messages(points <- as_points(text))[1], "Read the text")
    expect_identical(points$values, quiet_points(value)$values)
  }
  same(c(" 1", "-2.5", "3e2", "n/a", ""), c(1, -2.5, 300, NA, NA))
  same(factor(1:20 / 4), 1:20 / 4)
  same(factor(c("1", "2", "n/a")), c(1, 2, NA))
  days <- as.Date("2024-02-27") + c(0, 5, 2)
  same(format(days), days)
  same(factor(format(days, "%Y/%m/%d")), days)
  same(
    c("1970-01-01", "1970-01-01T00:01:02.5Z", "1970-01-01 02:00+01:30", "1970-01-01 00:00 -0100"),
    c(0, 62.5, 1800, 3600)
  )
  same(c("0:30", "10:00:05", "01:00"), c(1800, 36005, 3600))
  messages <- capture_messages(points <- as_points(c(1:20, "lost")))
  expect_match(messages, "lost", all = FALSE)
  expect_identical(points$values, quiet_points(c(1:20, NA))$values)
})

test_that("labels that look like numbers stay labels", {
  expect_silent(points <- as_points(factor(c(4, 6, 8, 4))))
  expect_length(points$mismatch, 1)
  labels <- list(factor(rep(1:50, 2)), sprintf("%03d", rep(90:110, 2)), c(1, 2, 2, "3+"))
  for (x in c(labels, list(c("5%", "5%", "9%")))) {
    expect_message(points <- as_points(x), "Did not read")
    expect_length(points$mismatch, 1)
  }
})

test_that("text with no single reading is an error that quotes it", {
  for (form in c("%02d/02/2024", "%d,234", "1.234,%d", "$%d", "%d \u20ac", "%d%%", "%d Jan 2024")) {
    x <- data.frame(v = sprintf(form, 1:12))
    error <- expect_error(as_points(x), "`v`", class = "mmdquant_error")
    expect_match(conditionMessage(error), encodeString(x$v[1]), fixed = TRUE)
  }
  expect_error(as_points(c(1:12, "Inf")), "Inf", class = "mmdquant_error")
})

test_that("type style splits no level and hides no number", {
  same <- c("d'Or 1", "d\u2019Or\u00a0 1", "\uff44'Or \uff11", "\ufeffd'O\u200br 1")
  expect_message(points <- as_points(c(same, "b", "b")), "Merged levels")
  expect_identical(points$values, t(c(0, 0, 0, 0, 1, 1)))
  expect_identical(
    quiet_points(c("\u22122", "\uff11\uff0e\uff15", "4"))[1], as_points(c(-2, 1.5, 4))[1]
  )
})

test_that("levels that only look alike stay apart, with a message", {
  pairs <- list(c("Z\u00fcrich", "Zu\u0308rich"), c("\u304c", "\u304b\u3099"), c("Lyon.", "lyon"))
  for (pair in pairs) {
    expect_message(points <- as_points(c(pair, NA, pair)), "look alike")
    expect_identical(points$values, t(c(0, 1, 2, 0, 1)))
  }
  expect_silent(as_points(rep(c("B\u00e4r", "B\u00fcr", "Bar", "A", "A+", "A-", "Inc.", NA), 2)))
  expect_silent(as_points(rep(c("Ba\u0308r", "Bu\u0308r", "Bar"), 2)))
})
