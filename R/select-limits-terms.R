# Linear bounds on a subset. A term has a `code` and a `value` for each row: the row adds its value
# to total number `code`, which must lie from `low` to `high`. A count of labels has the value 1,
# and a sum has the code 1. Users' terms have a `name`.

term_totals <- function(term, rows, share = 1) {
  values <- term$value[rows] * share
  count <- length(term$low)
  if (count == 1L) {
    return(sum(values))
  }
  as.vector(rowsum(c(values, numeric(count)), c(term$code[rows], seq_len(count))))
}

# Signed distances of the totals from their bounds, where those are more than rounding.
term_excess <- function(term, rows) {
  totals <- term_totals(term, rows)
  excess <- totals - clamp(totals, term$low, term$high)
  excess * (abs(excess) > 2e-10)
}

strata_term <- function(n, units) {
  quota <- stratum_quotas(n, units$strata)
  code <- units$stratum %||% rep(1L, length(units$group))
  list(code = code, value = rep(1, length(code)), low = floor(quota), high = ceiling(quota))
}

# At a fixed n a sum may be measured from any origin. Its values get a size near 1, like those of a
# count, in steps that keep whole numbers exact.
standard_term <- function(term, rows, n) {
  values <- term$value[rows]
  if (length(term$low) > 1L || length(values) == 0L) {
    return(term)
  }
  unit <- power_of_two(mean(abs(values - mean(values))))
  unit <- if (any(values != values[1])) unit else power_of_two(abs(values[1]))
  origin <- round(mean(values) / unit)
  term$value <- term$value / unit - origin
  term[c("low", "high")] <- lapply(term[c("low", "high")], function(end) end / unit - n * origin)
  term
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
