#' Split data into parts that resemble the whole
#'
#' `mmd_split()` makes a training and a test set, and `mmd_vfold()` makes folds for
#' cross-validation. Each part matches the joint distribution of all the data far more closely than
#' a random one does. The results are rsample's own objects, so they go wherever those of
#' `rsample::initial_split()` and `rsample::vfold_cv()` go, such as `tune::fit_resamples()`.
#'
#' Such a test set mirrors the training data by design. It does not measure drift, or the error at a
#' new site or time: hold those out instead. Nor is a better model promised. Near copies of a row
#' tend to land on different sides, which flatters a model that memorises, so keep replicates
#' together with `groups`.
#'
#' The test error varies less than with a random split, but it tends to run low: the few rows that
#' best stand for many are typical ones, and outliers mostly stay on the larger side. Folds hold
#' every row out once, so their mean error has no such tilt.
#'
#' Folds come from halving the set of folds again and again, so none is made of leftovers, and the
#' time is that of about `log2(v)` splits. `rsample::reshuffle_rset()` refuses them: for new folds,
#' call `mmd_vfold()` again.
#'
#' @inheritParams mmd_quantize
#' @param data A data frame or a matrix: see [mmdquant-tables].
#' @param prop A number between 0 and 1: the share of rows for training. Their number is rounded
#'   down, as rsample does.
#' @param v A whole number, at least 2: how many folds.
#' @param cols A character vector of column names, or their positions: the columns to match. The
#'   default is all of them, the outcome and any column of strata included, but not one that holds
#'   the `groups`. The result keeps every column.
#' @param strata A string that names a column, or a vector with a value for each row. Each part gets
#'   its share of each stratum, rounded up or down. Numbers are cut at their quartiles, and rare
#'   classes are never pooled: see the rules in [mmd_quantize()].
#' @param groups A string that names a column, or a vector with a value for each row. Rows with the
#'   same value stay in one part. A split is then as near `prop` as whole groups allow, and so is
#'   each halving of the folds.
#' @return `mmd_split()` returns an `rsplit`, for `rsample::training()` and `rsample::testing()`.
#'   `mmd_vfold()` returns an `rset` with a row for each fold, and each row of `data` is in one
#'   fold's assessment set. Without `groups`, the folds' sizes differ by at most 1.
#' @seealso `vignette("splitting", package = "mmdquant")`
#' @examplesIf requireNamespace("rsample", quietly = TRUE)
#' set.seed(1)
#' split <- mmd_split(iris, 0.7, strata = "Species")
#' split
#' rbind(colMeans(rsample::training(split)[1:4]), colMeans(rsample::testing(split)[1:4]))
#'
#' # All the weighings of a chick stay in one fold.
#' mmd_vfold(as.data.frame(ChickWeight), 5, groups = "Chick")
#' @export
mmd_split <- function(data, prop = 3 / 4, ..., cols = NULL, strata = NULL, groups = NULL,
                      kernel = kernel_energy(), scale = TRUE, effort = 1, control = mmd_control()) {
  check_given(c(data = missing(data)))
  check_no_dots(...)
  size <- training_size(prop, check_data(data))
  local_context(check_control(control), "Splitting")
  job <- split_job(data, 2L, cols, strata, groups, kernel, scale, effort, control)
  training <- split_rows(job, size)
  inform_strata(which(training), job$strata, job$rules$strata)
  new_rsplit(training, data, c("initial_split", "mc_split"), !is.null(groups))
}

#' @rdname mmd_split
#' @export
mmd_vfold <- function(data, v = 10, ..., cols = NULL, strata = NULL, groups = NULL,
                      kernel = kernel_energy(), scale = TRUE, effort = 1, control = mmd_control()) {
  check_given(c(data = missing(data)))
  check_no_dots(...)
  v <- check_count(v, "v", min = 2, max = check_data(data))
  local_context(check_control(control), "Making folds")
  job <- split_job(data, v, cols, strata, groups, kernel, scale, effort, control)
  fold <- fold_rows(job, v)
  inform_folds(fold, job)
  splits <- lapply(seq_len(v), function(k) {
    new_rsplit(fold != k, data, "vfold_split", !is.null(groups))
  })
  ids <- sprintf("Fold%0*d", nchar(v), seq_len(v))
  named <- is.character(strata) && length(strata) == 1L
  # tune looks for a function named as the first class, so that must be one of rsample's.
  # "manual_rset" keeps rsample::reshuffle_rset() from replacing these folds with random ones.
  rsample::new_rset(
    splits, ids, list(v = v, repeats = 1, strata = if (named) strata else FALSE),
    c("vfold_cv", "mmd_folds", "manual_rset", "rset")
  )
}

# rsample has printed the heading of the first class, and would add one for "manual_rset".
#' @export
print.mmd_folds <- function(x, ...) {
  class(x) <- setdiff(class(x), c("mmd_folds", "manual_rset"))
  print(x, ...)
}

# Returns the number of rows.
check_data <- function(data) {
  check_installed("rsample")
  if (!is.data.frame(data) && !is.matrix(data)) {
    abort(c("{.arg data} must be a data frame or a matrix.", x = "It is {describe(data)}."))
  }
  if (nrow(data) < 2L) {
    abort(c("{.arg data} must have at least two rows.", x = "It has {nrow(data)}."))
  }
  nrow(data)
}

check_installed <- function(package) {
  if (!requireNamespace(package, quietly = TRUE)) {
    abort(c(
      "This needs the package {.pkg {package}}.",
      i = "Install it with {.code install.packages(\"{package}\")}."
    ), "package")
  }
}

training_size <- function(prop, rows) {
  size <- floor(check_number(prop, "prop", min = 0, max = 1, open = TRUE) * rows + 1e-7)
  if (size < 1 || size >= rows) {
    abort(c(
      "{.arg prop} must leave at least one row for training and one for testing.",
      x = "It is {prop}, which gives {size} of {rows} rows to training."
    ))
  }
  as.integer(size)
}

split_job <- function(data, parts, cols, strata, groups, kernel, scale, effort, control) {
  kernel <- check_kernel(kernel)
  scale <- check_scale(scale)
  effort <- check_effort(effort)
  control <- check_control(control)
  rules <- read_rules(data, strata = strata, groups = groups)
  if (!is.null(groups) && max(rules$groups) < parts) {
    abort(c(
      "{.arg groups} must have at least one group for each of the {parts} parts.",
      x = "It has {max(rules$groups)}."
    ), "rules")
  }
  inform_empty(data, "data")
  x <- matched_columns(data, cols, groups)
  bound <- if (is_radial(kernel)) {
    bind_radial(as_points(x, NULL, scale, "data"), kernel)
  } else {
    bind_kernel(x, kernel, NULL, scale)
  }
  new_selection(bound, NULL, rules, "prox", effort, control)
}

matched_columns <- function(data, cols, groups) {
  columns <- seq_len(ncol(data))
  if (!is.null(cols)) {
    columns <- select_columns(cols, colnames(data), ncol(data), "cols")
  } else if (!is.null(groups)) {
    groups <- rule_column(groups, "groups", data)
    labels <- vapply(columns, function(j) identical(table_column(data, j), groups), NA)
    columns <- columns[!labels | all(labels)]
  }
  take_columns(data, columns)
}

new_rsplit <- function(analysis, data, class, grouped) {
  # rsample takes a calibration set out of these classes by rows, which would part a group.
  class <- setdiff(class, if (grouped) c("mc_split", "vfold_split"))
  rsample::make_splits(list(analysis = which(analysis), assessment = which(!analysis)), data, class)
}

# Flags `size` rows. The smaller side is searched for, and then the other matches as well.
split_rows <- function(job, size) {
  rows <- job$bound$rows
  found <- pick_rows(job, min(size, rows - size), scored = FALSE)
  (tabulate(found$indices, rows) > 0L) == (2 * size <= rows)
}

# The fold of each row.
fold_rows <- function(job, v) {
  rows <- job$bound$rows
  units <- job$rules$groups %||% seq_len(rows)
  if (v == max(units)) {
    return(units)
  }
  folds <- c(v %/% 2L, v - v %/% 2L)
  first <- split_folds(job, rows / v * folds[1])
  first <- share_out_groups(first, job$layout, units, folds)
  fold <- ifelse(first, 1L, folds[1] + 1L)
  for (side in which(folds > 1L)) {
    part <- which(first == (side == 1L))
    within <- fold_rows(sub_job(job, part), folds[side])
    fold[part] <- fold[part] + within - 1L
  }
  fold
}

# Strata take their share of the rows that are `due`, not of that number rounded. Otherwise the
# roundings of successive halvings could add up to more than one row of a stratum.
split_folds <- function(job, due) {
  size <- as.integer(round(due))
  if (!is.null(job$rules$strata) && is.null(job$layout)) {
    job$strata$share <- job$strata$share * due / min(size, job$bound$rows - size)
  }
  split_rows(job, size)
}

# A side with fewer groups than folds gets the other's smallest.
share_out_groups <- function(first, layout, units, folds) {
  if (is.null(layout)) {
    return(first)
  }
  by_size <- order(layout$sizes)
  on_first <- first[layout$rows[layout$offset + 1L]][by_size]
  moved <- c(
    utils::head(by_size[!on_first], max(folds[1] - sum(on_first), 0L)),
    utils::head(by_size[on_first], max(folds[2] - sum(!on_first), 0L))
  )
  xor(first, units %in% moved)
}

sub_job <- function(job, rows) {
  rules <- lapply(job$rules, function(codes) {
    present <- unique(codes[rows])
    if (!is.null(codes)) {
      structure(match(codes[rows], present), labels = attr(codes, "labels")[present])
    }
  })
  new_selection(bound_rows(job$bound, rows), NULL, rules, job$method, job$effort, job$control)
}

# Speaks of the fold whose strata are furthest from their shares. A class with fewer rows than there
# are folds is absent from some, which is no fault.
inform_folds <- function(fold, job) {
  if (is.null(job$rules$strata) || is.null(job$rules$groups)) {
    return(invisible())
  }
  folds <- split(seq_along(fold), fold)
  faults <- vapply(folds, function(rows) {
    strata_fault(stratum_counts(rows, job$rules$strata), job$strata)
  }, 0)
  if (max(faults) > 0) {
    inform_strata(folds[[which.max(faults)]], job$strata, job$rules$strata)
  }
}
