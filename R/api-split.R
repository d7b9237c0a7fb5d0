#' Split data into parts that resemble the whole
#'
#' `mmd_split()` makes a training and a test set, and `mmd_vfold()` makes folds for
#' cross-validation. The results are rsample's own objects, so they go wherever those of
#' `rsample::initial_split()` and `rsample::vfold_cv()` go, such as `tune::fit_resamples()`.
#'
#' @section Which match to use:
#' **To estimate a model's error, keep the default, `match = "margins"`.** It is a random partition
#' that is balanced on each column's own distribution, the outcome's too, and stays random
#' otherwise. Each row has the same chance of being tested, and similar rows land on opposite sides
#' about as often as by chance. The test error is about as unbiased as that of a random split, and
#' steadier.
#'
#' **To get parts that are as alike as possible, use `match = "joint"`,** or name a `kernel`. It
#' puts similar rows on opposite sides, so the test error of a forest or of nearest neighbours runs
#' low: by up to a quarter for a split, and by less for folds. `vignette("splitting")` has the
#' measured bias of both.
#'
#' Neither measures drift, or the error at a new site or time: hold those out instead. Keep
#' replicates together with `groups`.
#'
#' @section Rules:
#' Strata and groups work as in [mmd_partition()]. In a split, a class of one row goes to training,
#' and a class of two or more is on both sides, where the sizes allow it.
#'
#' `rsample::reshuffle_rset()` refuses these folds: for new ones, call `mmd_vfold()` again.
#' `rsample::internal_calibration_split()` keeps `groups` together if they are a column of `data`.
#'
#' @inheritParams mmd_quantize
#' @param data A data frame or a matrix: see [mmdquant-tables].
#' @param prop A number between 0 and 1: the share of rows for training. Or two, for training and
#'   validation. Sizes are rounded down, as rsample does.
#' @param v A whole number, at least 2: how many folds.
#' @param strata One or more columns' names, with or without quotes, or a vector with a value for
#'   each row. Each part gets its share of each stratum, rounded up or down. Numbers are cut at
#'   their quartiles, and rare classes are never pooled: see the rules in [mmd_quantize()].
#' @param groups A column's name, or a vector with a value for each row. Rows with the same value
#'   stay in one part, and the sizes are as near as whole groups allow.
#' @param kernel A [kernel][kernels] for `match = "joint"`.
#' @param scale `TRUE`, `FALSE`, `"whiten"` or `"unit"`, as in [mmd_quantize()], for
#'   `match = "joint"`. Margins are always compared in standard units.
#' @param match A string: balance the columns' own `"margins"`, or match the `"joint"` distribution.
#' @param repeats A whole number: how many independent sets of folds.
#' @return `mmd_split()` returns an `rsplit`, for `rsample::training()` and `rsample::testing()`.
#'   With two numbers in `prop`, it returns what `rsample::initial_validation_split()` does, which
#'   needs rsample 1.2.0 to be read.
#'
#'   `mmd_vfold()` returns an `rset` with a row for each fold of each repeat. Without `groups`, the
#'   folds' sizes differ by at most 1.
#' @seealso `vignette("splitting", package = "mmdquant")`
#' @examplesIf requireNamespace("rsample", quietly = TRUE)
#' set.seed(1)
#' split <- mmd_split(iris, 0.7, strata = Species)
#' split
#' rbind(colMeans(rsample::training(split)[1:4]), colMeans(rsample::testing(split)[1:4]))
#'
#' mmd_vfold(mtcars, 3, strata = c("am", "vs"), repeats = 2)
#'
#' # All the weighings of a chick stay in one fold.
#' mmd_vfold(as.data.frame(ChickWeight), 5, groups = "Chick")
#' @export
mmd_split <- function(data, prop = 3 / 4, ..., cols = NULL, strata = NULL, groups = NULL,
                      kernel = kernel_energy(), scale = TRUE, effort = 1, control = mmd_control(),
                      match = c("margins", "joint"), importance = NULL) {
  args <- read_arguments("Splitting")
  input <- read_split(data, args)
  parts <- split_parts(prop, input$rows)
  task <- split_task(input, parts, args)
  part <- if (task$match == "joint" && length(prop) == 1L && is.null(input$roles$groups)) {
    closest_split(task, parts, args$control)
  } else {
    partition_rows(task, parts, fair = task$match == "margins")
  }
  inform_shares(part, parts, task$strata, c(groups = !is.null(input$roles$groups)))
  new_initial_split(part, input$table, prop, rsample_columns(input, task))
}

#' @rdname mmd_split
#' @export
mmd_vfold <- function(data, v = 10, ..., cols = NULL, strata = NULL, groups = NULL,
                      kernel = kernel_energy(), scale = TRUE, effort = 1, control = mmd_control(),
                      match = c("margins", "joint"), repeats = 1, importance = NULL) {
  args <- read_arguments("Making folds")
  input <- read_split(data, args)
  v <- check_count(v, "v", min = 2, max = input$rows)
  parts <- part_sizes(rep(1 / v, v), input$rows)
  task <- c(split_task(input, parts, args), repeats = check_count(repeats, "repeats"))
  folds <- replicate(task$repeats, partition_rows(task, parts), simplify = FALSE)
  inform_shares(folds[[1]], parts, task$strata, c(groups = !is.null(input$roles$groups)))
  new_folds(folds, v, input$table, rsample_columns(input, task))
}

# The input, with every row kept, and the `match`.
read_split <- function(data, args) {
  check_installed("rsample")
  fit <- as_fit(data)
  if (!is.data.frame(fit$x) && !is.matrix(fit$x)) {
    abort(c(
      "{.arg data} must be a data frame or a matrix, as rsample's objects hold nothing else.",
      x = "It is {describe(data)}.", i = "{.fn mmd_partition} divides any table."
    ))
  }
  if (nrow(fit$x) < 2L) {
    abort(c("{.arg data} must have at least two rows.", x = "It has {nrow(fit$x)}."))
  }
  has_kernel <- "kernel" %in% args$given
  match <- if (has_kernel && !"match" %in% args$given) "joint" else args$match
  if (match == "margins" && (has_kernel || !isTRUE(args$scale))) {
    abort(c(
      "{.arg {if (has_kernel) 'kernel' else 'scale'}} cannot go with {.code match = \"margins\"},
       which always compares standardised columns.",
      i = "Leave it out, or use {.code match = \"joint\"}."
    ))
  }
  args$given <- c(args$given, if (match == "margins") c("kernel", "scale"))
  c(unweighted(read_input(fit, args, arg = "data", keep_empty = TRUE)), match = match)
}

# Training, any validation, and testing. Sizes are rounded down in turn, as rsample does. A class is
# missed most in training.
split_parts <- function(prop, rows) {
  numbers <- is.numeric(prop) && length(prop) %in% 1:2
  if (!numbers || !isTRUE(min(prop) > 0 && sum(prop) < 1)) {
    abort(c(
      "{.arg prop} must be one or two numbers above 0, with a sum below 1.",
      x = if (numbers) "It is {prop}." else "It is {describe(prop)}."
    ))
  }
  prop <- as.double(prop)
  sizes <- floor(prop[1] * rows + 1e-7)
  sizes <- c(sizes, floor((rows - sizes) * prop[-1] / (1 - prop[1]) + 1e-7))
  sizes <- c(sizes, rows - sum(sizes))
  if (min(sizes) < 1) {
    abort(c(
      "{.arg prop} must leave at least one row for each set.",
      x = "It is {prop}, which gives them {sizes} of the {rows} rows."
    ))
  }
  absence <- if (length(prop) == 1L) c(3, 2) else c(3, 1, 2)
  list(share = c(prop, 1 - sum(prop)), low = sizes, high = sizes, absence = absence)
}

split_task <- function(input, parts, args) {
  rules <- read_rules(input)
  check_enough_groups(rules$groups, length(parts$share))
  bound <- new_comparison(input)$bound
  new_part_task(bound, input$match, rules, parts, args$effort, args$control$margins)
}

# If one side matches the whole, so does the other, so this is a search for a subset.
closest_split <- function(task, parts, control) {
  training <- start_parts(part_rules(task$items, parts))$part == 1L
  rules <- list(strata = task$strata)
  counts <- stratum_counts(which(training), rules$strata)
  constraints <- rule_constraints(counts, task$bound$rows, rules)
  problem <- new_problem(task$bound, sum(training), constraints = constraints)
  found <- run_engine(problem, "prox", task$effort, control, scored = FALSE)
  2L - tabulate(found$indices, task$bound$rows)
}
