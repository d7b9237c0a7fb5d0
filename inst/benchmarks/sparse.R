# Sparse matrices: a large one beside a random sample, and a small one beside its dense copy. Most
# of its few minutes go to the exact E of the large ones.
source("common.R")
invisible(loadNamespace("Matrix")) # so that the first case does not time it

# Each row has `entries` columns, drawn evenly, with values from 0 to 1.
even_matrix <- function(rows, columns, entries) {
  at <- replicate(rows, sample.int(columns, entries, useHash = TRUE))
  Matrix::sparseMatrix(c(col(at)), c(at), x = stats::runif(length(at)), dims = c(rows, columns))
}

# Counts of `entries` different words. Each topic ranks the words in its own way, and draws them by
# Zipf's law; the 50 commonest are the same in all.
word_matrix <- function(topic, columns, entries) {
  ranks <- replicate(max(topic), c(1:50, 50L + sample.int(columns - 50L)))
  at <- vapply(topic, function(own) {
    ranks[unique(floor(columns^stats::runif(3 * entries)))[seq_len(entries)], own]
  }, integer(entries))
  counts <- 1 + stats::rpois(length(at), 0.5)
  Matrix::sparseMatrix(c(col(at)), c(at), x = counts, dims = c(length(topic), columns))
}

sparse_case <- function(data, rows, columns, entries) {
  set.seed(1)
  if (data == "even") {
    return(list(x = even_matrix(rows, columns, entries)))
  }
  topic <- sample(20, rows, TRUE, 1 / (1:20))
  list(x = word_matrix(topic, columns, entries), topic = topic)
}

# The share of the rows that would have to change topic for the subset to have the table's shares.
topic_gap <- function(rows, topic) {
  if (is.null(topic)) {
    return(NA)
  }
  sum(abs(tabulate(topic[rows], 20) / length(rows) - tabulate(topic, 20) / length(topic))) / 2
}

large <- function(data, scale) {
  case <- sparse_case(data, 1e5, 2e4, 100L)
  scale <- if (scale == "unit") scale else TRUE
  megabytes <- added_megabytes(run <- timed(mmd_quantize(case$x, 1000, scale = scale)))
  energy <- energy_against(case$x, scale = scale)
  random <- replicate(20, sample(1e5, 1000), simplify = FALSE)
  rows <- run$value$indices
  c(
    seconds = run$seconds, megabytes = megabytes, E = energy(rows),
    random_E = mean(vapply(random, energy, 0)), gap = topic_gap(rows, case$topic),
    random_gap = mean(vapply(random, topic_gap, 0, case$topic))
  )
}

small <- function(data, scale) {
  x <- sparse_case(data, 3000, 1000, 30L)$x
  dense <- as.matrix(x)
  scale <- if (scale == "unit") scale else TRUE
  score <- function(x) suppressMessages(mmd(x[1:100, ], x, scale = scale))
  pick <- function(x, n) suppressMessages(own_picker(scale = scale)(x, n))
  pickers <- list(sparse = pick, dense = function(x, n) pick(dense, n))
  c(
    mmd_error = abs(score(x) / score(dense) - 1),
    score_pickers(pickers, x, 100, energy_against(dense, scale = scale))
  )
}

cases <- data.frame(data = c("even", "words", "words"), scale = c("TRUE", "TRUE", "unit"))
save_table(for_each_case(cases, small), "sparse-small")
save_table(for_each_case(cases, large), "sparse-large")
