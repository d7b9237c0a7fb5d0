# Small helpers for lists. Every call uses them many times, so they avoid base R's slower generics.

`%||%` <- function(value, default) if (is.null(value)) default else value

without_null <- function(values) values[!vapply(values, is.null, NA)]

without_empty <- function(values) values[lengths(values) > 0L]
