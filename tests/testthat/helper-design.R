# Domains, and the discrepancies in their textbook form.

unit_cube <- function(dims) target_uniform(numeric(dims), 1)

on_cross <- function(p) abs(p$a) < 10 | abs(p$b) < 10

cross_target <- function() target_uniform(c(a = -30, b = -30), 30, on_cross)

cross_sample <- function(rows) {
  points <- data.frame(a = stats::runif(3 * rows, -30, 30), b = stats::runif(3 * rows, -30, 30))
  points[on_cross(points), ][seq_len(rows), ]
}

quick_design <- function(...) mmd_design(..., effort = 0)

discrepancy_types <- c("centered", "wraparound", "mixture", "star")

plain_factor <- function(x, y, type) {
  off_centre <- abs(x - 0.5) + abs(y - 0.5)
  gap <- abs(x - y)
  switch(type,
    centered = 1 + off_centre / 2 - gap / 2,
    wraparound = 3 / 2 - gap * (1 - gap),
    mixture = 15 / 8 - off_centre / 4 - 3 * gap / 4 + gap^2 / 2,
    star = 1 - pmax(x, y)
  )
}

plain_product_gram <- function(x, y, type) {
  Reduce(`*`, lapply(seq_len(ncol(x)), function(d) outer(x[, d], y[, d], plain_factor, type)))
}

plain_discrepancy <- function(x, type = "centered", weights = rep(1 / nrow(x), nrow(x))) {
  x <- as.matrix(x)
  off <- abs(x - 0.5)
  pulls <- switch(type,
    centered = 1 + off / 2 - off^2 / 2,
    wraparound = 4 / 3 + 0 * x,
    mixture = 5 / 3 - off / 4 - off^2 / 4,
    star = (1 - x^2) / 2
  )
  whole <- c(centered = 13 / 12, wraparound = 4 / 3, mixture = 19 / 12, star = 1 / 3)[[type]]
  own <- drop(weights %*% plain_product_gram(x, x, type) %*% weights)
  whole^ncol(x) - 2 * sum(weights * apply(pulls, 1, prod)) + own
}

expect_latin <- function(unit) {
  n <- nrow(unit)
  cells <- apply(ceiling(as.matrix(unit) * n), 2, sort)
  testthat::expect_equal(c(cells), rep(seq_len(n), ncol(unit)))
}
