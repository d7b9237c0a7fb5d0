skip_if_not_installed("rsample")

held_out <- function(folds) lapply(folds$splits, rsample::complement)

test_that("a split is rsample's own, at any proportion", {
  for (prop in c(0.01, 0.3, 0.7, 0.75, 0.999)) {
    set.seed(1)
    split <- mmd_split(iris, prop, effort = 0)
    expect_s3_class(split, "rsplit")
    expect_equal(dim(split), dim(rsample::initial_split(iris, prop)))
    sides <- rbind(rsample::training(split), rsample::testing(split))
    expect_identical(sort(do.call(paste, sides)), sort(do.call(paste, iris)))
  }
  expect_output(print(split), "Training/Testing/Total")
})

test_that("both sides of a split resemble the whole", {
  set.seed(1)
  split <- mmd_split(quakes, 0.8)
  chance <- replicate(10, mmd(quakes[sample(1000, 200), ], quakes))
  expect_lt(mmd(rsample::testing(split), quakes), min(chance) / 2)
  expect_equal(mmd(rsample::training(split), quakes), mmd(rsample::testing(split), quakes) / 4)
})

test_that("folds are even, cover each row once and keep the strata", {
  for (seed in 1:25) {
    set.seed(seed)
    rows <- sample(20:150, 1)
    v <- sample(2:13, 1)
    data <- data.frame(x = rnorm(rows), kind = sample(letters[1:5], rows, TRUE, 1:5))
    parts <- held_out(quietly(mmd_vfold(data, v, strata = "kind", effort = 0)))
    expect_length(parts, v)
    expect_identical(sort(unlist(parts)), seq_len(rows))
    expect_lte(diff(range(lengths(parts))), 1)
    counts <- vapply(parts, function(part) table(factor(data$kind)[part]), c(table(data$kind)))
    expect_lte(max(apply(counts, 1, function(count) diff(range(count)))), 1)
  }
})

test_that("the last fold resembles the whole as the first does", {
  set.seed(1)
  folds <- mmd_vfold(quakes, 7, effort = 0)
  expect_s3_class(folds, "rset")
  expect_output(print(folds), "7-fold cross-validation")
  scores <- vapply(held_out(folds), function(part) mmd(quakes[part, ], quakes), 0)
  expect_lt(max(scores), 1.15 * min(scores))
  expect_lt(max(scores), min(replicate(10, mmd(quakes[sample(1000, 143), ], quakes))) / 1.5)
})

test_that("folds need no attached mmdquant, and are never swapped for random ones", {
  skip_if_not_installed("rsample", "1.1.0")
  folds <- mmd_vfold(iris, 3, strata = "Species", effort = 0)
  expect_true(class(folds)[1] %in% getNamespaceExports("rsample"))
  expect_output(print(folds), "using stratification")
  expect_error(rsample::reshuffle_rset(folds), "reshuffled")
})

test_that("folds print one heading", {
  printed <- capture.output(print(mmd_vfold(iris, 3, effort = 0)))
  expect_length(grep("cross-validation|resampling", printed), 1)
  expect_length(grep("Fold[1-3]", printed), 3)
})

test_that("folds are not told that a class with few rows was left out", {
  data <- data.frame(x = 1:43, kind = rep(c("a", "b", "rare"), c(20, 20, 3)))
  expect_silent(mmd_vfold(data, 5, strata = "kind", effort = 0))
  expect_silent(mmd_vfold(data, 5, strata = "kind", groups = 1:43, effort = 0))
})

test_that("a group is never parted, and no fold is empty", {
  for (seed in 1:12) {
    set.seed(seed)
    groups <- sample(4:30, 1)
    id <- sample(rep(seq_len(groups), sample(c(1, 2, 5, 40), groups, TRUE)))
    data <- data.frame(id = id, x = rnorm(length(id)), kind = id %% 2)
    strata <- if (seed %% 2 == 0) "kind"
    parts <- held_out(quietly(mmd_vfold(data, sample(2:groups, 1), groups = "id", strata = strata)))
    expect_gt(min(lengths(parts)), 0)
    expect_identical(sort(unlist(lapply(parts, function(part) unique(id[part])))), seq_len(groups))
    split <- quietly(mmd_split(data, runif(1, 0.3, 0.9), groups = "id", strata = strata))
    expect_length(intersect(rsample::training(split)$id, rsample::testing(split)$id), 0)
    expect_gt(min(dim(split)), 0)
  }
})

test_that("only the columns in cols count, and never the one that holds the groups", {
  training <- function(data, ...) {
    set.seed(1)
    mmd_split(data, ..., effort = 0)$in_id
  }
  expect_identical(training(iris, cols = c("Sepal.Length", "Sepal.Width")), training(iris[1:2]))
  expect_identical(training(as.matrix(iris[1:4]), cols = 1:2), training(iris[1:2]))
  id <- rep(1:50, 3)
  expect_identical(training(cbind(iris, id), groups = "id"), training(iris, groups = id))
})

test_that("tibbles and data.tables keep their class, and give the same rows", {
  skip_if_not_installed("data.table")
  data <- mixed_table()
  tables <- list(data, tibble::as_tibble(data), data.table::as.data.table(data))
  splits <- lapply(tables, function(x) {
    set.seed(1)
    split <- quietly(mmd_split(x, strata = "town", cols = 2:6))
    expect_identical(class(rsample::training(split)), class(x))
    split$in_id
  })
  expect_length(unique(splits), 1)
})

test_that("bad arguments to splits get an error that names them", {
  refused <- function(code, words) expect_error(code, words, class = "mmdquant_error")
  refused(mmd_split(1:10), "data")
  refused(mmd_split(iris[1, ]), "two rows")
  for (prop in list(0, 1, 0.001, 80, NA, "half")) refused(mmd_split(iris, prop), "prop")
  for (v in list(1, 151, 2.5)) refused(mmd_vfold(iris, v), "`v`")
  refused(mmd_split(iris, cols = "width"), "no column `width`")
  refused(mmd_split(iris, cols = 6), "cols")
  refused(mmd_vfold(iris, 4, groups = "Species"), "groups")
  refused(mmd_vfold(iris, repeats = 2), "repeats")
  refused(mmd_split(data.frame(x = c(1, 2, Inf, 4))), "`data`")
  refused(check_installed("no.such.package"), "install.packages")
})
