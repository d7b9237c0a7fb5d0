# Small helpers that every call uses. Base R's own would take much of a small call's time.

`%||%` <- function(value, default) if (is.null(value)) default else value

without_null <- function(values) values[!vapply(values, is.null, NA)]

without_empty <- function(values) values[lengths(values) > 0L]

# As list2DF(), for columns that are known to be of one length.
new_data_frame <- function(columns) {
  rows <- .set_row_names(length(columns[[1]]))
  `attributes<-`(columns, list(names = names(columns), class = "data.frame", row.names = rows))
}

# Each column of a matrix of doubles, or one vector, in increasing order. None may be missing.
sorted_columns <- function(values) .Call(C_sorted_columns, values, reading_context())

# It keeps the attributes of `value`, as pmin() would.
clamp <- function(value, lowest, highest) {
  clamped <- pmin.int(pmax.int(value, lowest), highest)
  if (length(clamped) == length(value)) attributes(clamped) <- attributes(value)
  clamped
}
