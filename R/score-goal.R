# What a result says of a target that is not its own table.

# The search saw a sample of the distribution. The MMD to the distribution itself replaces that of
# the last stage, and the squares of the others move with it. Free weights are fitted to it again.
rescore_distribution <- function(found, input, goal, kernel, scale) {
  chosen <- list(columns = input$columns, weights = found$weights)
  chosen$x <- take_rows(input$x, found$indices)
  attr(chosen$x, "mmdquant_importance") <- attr(input$x, "mmdquant_importance")
  if (!is.null(found$weights)) {
    setup <- embed_distribution(chosen, goal$distribution, kernel, scale)
    weights <- convex_weights(setup$bound, setup$target)$weights
    found$weights <- chosen$weights <- positive_weights(weights)
  }
  value <- target_mmd(chosen, goal$distribution, kernel, NULL, scale, FALSE, NULL)
  exact <- as.vector(value)
  single_draw <- found$equivalent_n * found$mmd^2
  found$stages$mmd <- sqrt(pmax(found$stages$mmd^2 - found$mmd^2 + exact^2, 0))
  found$equivalent_n <- if (is.finite(single_draw) && exact > 0) single_draw / exact^2 else Inf
  replace(found, c("mmd", "mmd_se"), list(exact, attr(value, "se") %||% 0))
}

# The columns in which the eligible rows cannot stand for the target: a part of it that is due a row
# lies beyond all of them, or, unless rules `forced` the choice, the chosen rows' mean is
# further off than 99 in 100 random samples of the target would be.
uncovered_columns <- function(input, goal, eligible, chosen, forced) {
  recipe <- view_recipe(goal$input$x, goal$bound, goal$input$weights)
  used <- sort(unique(recipe$column))
  if (is_sparse(input$x) || is_sparse(goal$input$x)) {
    used <- fullest(used, Matrix::colSums(goal$input$x != 0, na.rm = TRUE)[used], 200L)
  }
  if (length(used) == 0L) {
    return(NULL)
  }
  rows <- spread_rows(count_rows(goal$input$x), 5000L, goal$input$weights)
  targets <- plain_columns(goal$input$x, recipe, used, rows)
  offered <- plain_columns(input$x, recipe, used, eligible)
  at <- match(chosen, eligible)
  n <- length(chosen)
  gaps <- mapply(function(own, offered) coverage_gaps(own, offered, offered[at]), targets, offered)
  beyond <- gaps["beyond", ] * n >= 1
  # A column that is out of reach draws others off with it, and those are not to blame.
  names <- names(targets)[if (any(beyond) || forced) beyond else gaps["off", ] > 2.58 / sqrt(n)]
  if (length(names) > 0L) {
    inform(c(
      "The candidates cannot cover the target in column{?s} {.var {names}}.",
      i = "{.fn mmd_balance} shows the gaps. Add candidates there, or lower {.arg n}."
    ))
    names
  }
}

# The target's share `beyond` the offered values, less what chance explains, and how far
# `off` the chosen values' mean or shares are, in standard deviations.
coverage_gaps <- function(target, offered, chosen) {
  if (is.factor(target) || is.logical(target)) {
    levels <- unique(as.character(target))
    share <- function(x) tabulate(match(as.character(x), levels), length(levels)) / length(x)
    due <- share(target)
    off <- max(abs(due - share(chosen)) / sqrt(pmax(due * (1 - due), 1 / length(chosen))))
    return(c(beyond = sum(due[share(offered) == 0]), off = off))
  }
  # A missing value counts as one below all others.
  known <- function(values) replace(as.double(values), is.na(values), -Inf)
  ends <- range(known(offered))
  beyond <- mean(known(target) < ends[1] | known(target) > ends[2])
  chance <- max(0.01, 8 / length(offered))
  off <- abs(mean(as.double(chosen), na.rm = TRUE) - mean(as.double(target), na.rm = TRUE)) /
    stats::sd(as.double(target), na.rm = TRUE)
  c(beyond = beyond - chance, off = if (is.finite(off)) off else 0)
}
