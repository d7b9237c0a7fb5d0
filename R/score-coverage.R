# The columns in which the rows of `x` cannot stand for a target.

# A part of the target that is `due` a row lies beyond all `eligible` rows. Or, if there is none and
# no rule has `forced` the choice, the `masses` on the rows give a mean that is further off than 99
# in 100 random samples of the target would be.
uncovered_columns <- function(comparison, eligible, masses, due, forced) {
  x <- comparison$x
  target <- comparison$target_table
  map <- shown_map(comparison)
  used <- sort(unique(map$column))
  if (is_sparse(x) || is_sparse(target$x)) {
    used <- fullest(used, Matrix::colSums(target$x != 0, na.rm = TRUE)[used], 200L)
  }
  if (length(used) == 0L) {
    return(NULL)
  }
  rows <- spread_rows(count_rows(target$x), 5000L, target$weights)
  wanted <- plain_columns(target$x, map, used, rows)
  # What some of the eligible rows reach, all of them do.
  some <- eligible[spread_rows(length(eligible), 5000L)]
  beyond <- Map(out_of_reach, wanted, plain_columns(x, map, used, some))
  is_named <- function() vapply(beyond, sum, 0) > due - 1e-9
  named <- is_named()
  if (any(named) && length(some) < length(eligible)) {
    beyond[named] <- Map(out_of_reach, wanted[named], plain_columns(x, map, used[named], eligible))
    named <- is_named()
  }
  # A column that is out of reach draws others off with it, and those are not to blame.
  if (!any(named) && !forced) {
    chosen <- which(masses > 0)
    named <- mapply(is_off, plain_columns(x, map, used, chosen), wanted, list(masses[chosen]))
  }
  if (any(named)) {
    absent <- quoted(unlist(lapply(beyond[named], names), use.names = FALSE))
    inform(c(
      "The candidates cannot cover the target in column{?s} {.var {columns}}.",
      x = if (length(absent) > 0L) "None has the level{?s} {.val {absent}}.",
      i = "{.fn mmd_balance} shows the gaps. Add rows there, or narrow the target."
    ), list2env(list(columns = names(wanted)[named], absent = absent), parent = baseenv()))
    names(wanted)[named]
  }
}

# No mean within two standard errors is off, which is quick to tell.
is_off <- function(chosen, target, masses) {
  if (is.numeric(target)) {
    gap <- sum(chosen * masses) / sum(masses) - mean(target)
    if (isTRUE(gap^2 * effective_sizes(list(masses)) < 4 * mean((target - mean(target))^2))) {
      return(FALSE)
    }
  }
  gap <- balance_column("", chosen, target, list(x = masses), NULL, Inf)
  # A level that is due less than a row may get one, or none.
  any(abs(gap$smd) > 3.23 * gap$smd_random & gap$ks > 2.58 / length(chosen), na.rm = TRUE)
}

# The target's share of each level that is not offered. For numbers, its share beyond the offered
# values, less what chance explains. A missing value counts as one below all others.
out_of_reach <- function(target, offered) {
  if (is.factor(target) || is.logical(target)) {
    absent <- as.character(target)[!as.character(target) %in% as.character(offered)]
    return(c(table(absent, useNA = "ifany")) / length(target))
  }
  known <- function(values) replace(as.double(values), is.na(values), -Inf)
  ends <- range(known(offered))
  target <- known(target)
  mean(target < ends[1] | target > ends[2]) - max(0.01, 8 / length(offered))
}
