# The methods for the result of mmd_balance().

balance_fields <- c(
  "column", "level", "part", "smd", "ks", "smd_random", "ks_random", "mean", "target_mean",
  "tail_low", "tail_high"
)

# Without all its fields, or with no row, it is a plain data frame.
#' @export
`[.mmd_balance` <- function(x, ...) {
  part <- NextMethod()
  whole <- NROW(part) > 0L && all(balance_fields %in% names(part))
  if (is.data.frame(part) && !whole) as.data.frame(part) else part
}

balance_labels <- function(x) paste0(x$column, ifelse(is.na(x$level), "", paste(":", x$level)))

# The row of the worst part, for each of the `n` columns or levels that differ most, in table order.
# A normal column that is shifted by 2.5 d standard deviations has a KS distance of about d.
worst_rows <- function(x, n) {
  order <- order(-pmax(abs(x$smd), 2.5 * x$ks))
  sort(utils::head(order[!duplicated(balance_labels(x)[order])], check_count(n, "n")))
}

#' @rdname mmd_balance
#' @param n A whole number: the most columns and levels to show.
#' @export
print.mmd_balance <- function(x, ..., n = 20) {
  parts <- length(unique(x$part))
  items <- length(unique(balance_labels(x)))
  # Adding 0 takes the sign off a negative zero.
  fixed <- function(values, digits) {
    ifelse(is.na(values), "", formatC(round(values, digits) + 0, digits, format = "f"))
  }
  average <- function(name) fixed(mean(abs(x[[name]][is.finite(x$smd)])), 3)
  writeLines(c(
    paste0(
      "<mmd_balance> ", counted(length(unique(x$column)), "column"),
      if (parts > 1L) paste(" in", counted(parts, "part"))
    ),
    paste0("Mean |SMD| ", average("smd"), ", against ", average("smd_random"), " by chance."),
    paste0("Mean KS ", average("ks"), ", against ", average("ks_random"), " by chance.")
  ))
  worst <- x[worst_rows(x, n), ]
  print_section(c(
    list(Column = balance_labels(worst)), if (parts > 1L) list(`worst part` = worst$part),
    list(smd = fixed(worst$smd, 3), chance = fixed(worst$smd_random, 3)),
    list(ks = fixed(worst$ks, 3), chance = fixed(worst$ks_random, 3)),
    list(`low tail` = fixed(worst$tail_low, 2), `high tail` = fixed(worst$tail_high, 2))
  ))
  if (nrow(worst) < items) {
    writeLines(paste("...", plain_number(items - nrow(worst)), "more, which differ less."))
  }
  absent <- unique(balance_labels(x)[which(!is.na(x$level) & x$mean == 0 & x$target_mean > 0)])
  if (length(absent) > 0L) {
    heading <- if (parts > 1L) "Absent from some part:" else "Absent:"
    writeLines(c("", paste(heading, toString(encodeString(absent), width = 70))))
  }
  invisible(x)
}
