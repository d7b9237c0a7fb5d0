# Linear bounds on a subset. A term has a `code` and a `value` for each row: the row adds its value
# to total number `code`, which must lie from `low` to `high`. A count of labels has the value 1,
# and a sum has the code 1. Users' terms have a `name`.

term_totals <- function(term, rows, share = 1) {
  values <- term$value[rows] * share
  count <- length(term$low)
  if (count == 1L) {
    return(sum(values))
  }
  if (all(values == 1)) {
    return(as.double(tabulate(term$code[rows], count)))
  }
  as.vector(rowsum(c(numeric(count), values), c(seq_len(count), term$code[rows]), reorder = FALSE))
}

# Signed distances of the totals from their bounds, where those are more than rounding.
term_excess <- function(term, rows) {
  totals <- term_totals(term, rows)
  excess <- totals - clamp(totals, term$low, term$high)
  excess * (abs(excess) > 2e-10)
}

strata_term <- function(n, items) {
  quota <- stratum_quotas(n, items$strata)
  code <- items$stratum %||% rep(1L, length(items$group))
  list(code = code, value = rep(1, length(code)), low = floor(quota), high = ceiling(quota))
}

# At a fixed n a sum may be measured from any origin. Its values get a size near 1, like those of a
# count, in steps that keep whole numbers exact.
standard_term <- function(term, rows, n) {
  if (length(term$low) > 1L || length(rows) == 0L) {
    return(term)
  }
  term$value <- cap_values(term$value, n, term$low, term$high)
  term$value <- -cap_values(-term$value, n, -term$high, -term$low)
  values <- term$value[rows]
  step <- power_of_two(mean(abs(values - mean(values))))
  step <- if (any(values != values[1])) step else power_of_two(abs(values[1]))
  origin <- round(mean(values) / step)
  term$value <- term$value / step - origin
  term[c("low", "high")] <- lapply(term[c("low", "high")], function(end) end / step - n * origin)
  term
}

# A value above bound - (n - 1) min(values) passes the bound whatever the other rows are. Lowering
# it to just as decisive a value admits the same subsets, and stops it from setting the rounding.
cap_values <- function(values, n, low, high) {
  bound <- if (is.finite(high)) high else low
  others <- (n - 1) * min(values)
  margin <- max(abs(bound), abs(others))
  cap <- bound - others + if (margin > 0) margin else min(values[values > 0], Inf)
  if (is.finite(cap)) pmin(values, max(cap, min(values))) else values
}

# Huge values of both signs can cancel, so no cap applies, and rounding may hide a broken bound.
check_given_terms <- function(terms, rows) {
  for (term in terms) {
    totals <- term_totals(term, rows)
    if (any(abs(totals - clamp(totals, term$low, term$high)) > 1e-8 * sum(abs(term$value[rows])))) {
      abort(c(
        "The values of the limit on {.val {quoted(term$name)}} differ too much in size to keep it.",
        i = "Correct the largest ones, or leave their rows out."
      ), "rules")
    }
  }
}

# As `limit_set` in src/problem/limits.h.
flatten_terms <- function(terms) {
  each <- function(name) lapply(terms, `[[`, name)
  before <- cumsum(c(0L, lengths(each("low"))))[seq_along(terms)]
  list(
    bound = do.call(rbind, Map(`+`, each("code"), before)),
    coefficient = do.call(rbind, each("value")), low = unlist(each("low")),
    high = unlist(each("high"))
  )
}
