# Text and factors: their distinct levels, and what those levels stand for.

few_levels <- 10L
missing_words <- c("", "na", "n/a", "#n/a", "n.a.", "nan", "null", "-", "--", ".", "?")
quantity_forms <- c("number", "time", "duration")

as_utf8 <- function(text) iconv(enc2utf8(as.character(text)), "UTF-8", "UTF-8", sub = "byte")

trim <- function(text) gsub("^[\\h\\v]+|[\\h\\v]+$", "", as_utf8(text), perl = TRUE)

# Levels with the same key are one level. Readers disagree on whether an empty cell is NA.
level_key <- function(level) {
  key <- tolower(trim(level))
  replace(key, !nzchar(key), NA)
}

# Codes count from 1 by first appearance, and NA is a level.
read_text <- function(x) {
  cells <- as.vector(unclass(x))
  distinct <- unique(cells)
  level <- if (is.factor(x)) levels(x)[distinct] else distinct
  c(parse_levels(level), list(
    codes = match(cells, distinct), level = level, factor = is.factor(x),
    ranks = if (is.ordered(x)) levels(x)[!is.na(levels(x))]
  ))
}

# Each level's `form`, and its `value` where that is one of the quantity_forms. The other forms are
# "missing", "word", "code" (digits that are no amount) and "unclear" (a quantity, but which?).
parse_levels <- function(level) {
  form <- ifelse(is.na(level), "missing", "word")
  value <- rep(NA_real_, length(level))
  # Most words go no further than this test.
  open <- which(grepl(
    "^[^a-z]*$|^[^a-z]*[0-9]|^[^a-z]*(n.?a.?|null|inf|infinity)[^a-z]*$|^[a-z]{3,9}\\.? [0-9].*,",
    level,
    ignore.case = TRUE, perl = TRUE, useBytes = TRUE
  ) & !is.na(level))
  text <- trim(level[open])
  for (name in names(level_patterns)) {
    hit <- grepl(level_patterns[[name]], text, ignore.case = TRUE, perl = TRUE)
    form[open[hit]] <- name
    if (name %in% quantity_forms && any(hit)) {
      parse <- switch(name, number = as.numeric, time = parse_time, duration = parse_clock)
      value[open[hit]] <- parse(text[hit])
    }
    open <- open[!hit]
    text <- text[!hit]
  }
  form[open[tolower(text) %in% missing_words]] <- "missing"
  form[form %in% quantity_forms & !is.finite(value)] <- "unclear"
  list(form = as.character(form), value = replace(value, !is.finite(value), NA))
}

# The first that matches wins.
level_patterns <- local({
  clock <- "(\\d+:[0-5]\\d(?::[0-5]\\d(?:\\.\\d+)?)?)"
  sign <- "[-+(\\p{Sc}\\h\u2212]*"
  month <- "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\\.?"
  c(
    code = "^(0\\d+|\\d{17,})$",
    number = "^[-+]?(\\d+\\.?\\d*|\\.\\d+)(e[-+]?\\d+)?$",
    time = paste0(
      "^(\\d{4})[-/](\\d\\d?)[-/](\\d\\d?)(?:[t ]", clock,
      " ?(?:z|utc|gmt|([-+])(\\d\\d):?(\\d\\d)?)?)?$"
    ),
    duration = paste0("^", clock, "$"),
    unclear = paste0(
      "^", sign, "\\d+([.,'\u2019\\h]\\d{3})*([.,]\\d+)?(e[-+]?\\d+)?[-)%\\p{Sc}\\h]*$",
      "|^[-+]?inf(inity)?$|^\\d\\d?[-/.]\\d\\d?[-/.](\\d\\d){1,2}( |$)|^", clock, " ?[ap]m$",
      "|^\\d\\d?[-. ]+", month, "[- ]\\d+|^", month, " \\d\\d?, \\d{4}"
    )
  )
})

parse_clock <- function(text) {
  field <- function(j) as.numeric(sub("^(.*?):(.*?):(.*?):.*", j, paste0(text, ":0:0:0")))
  3600 * field("\\1") + 60 * field("\\2") + field("\\3")
}

# Seconds since 1970. A time without a zone is in UTC.
parse_time <- function(text) {
  field <- function(j) sub(level_patterns[["time"]], j, text, ignore.case = TRUE, perl = TRUE)
  once_each <- function(cells, parse) parse(unique(cells))[match(cells, unique(cells))]
  day <- once_each(field("\\1-\\2-\\3"), function(day) unclass(as.Date(day, "%Y-%m-%d")))
  zone <- once_each(field("\\50\\6:\\50\\7"), parse_clock)
  day * seconds_in[["days"]] + once_each(field("0\\4"), parse_clock) - zone
}

# Decides from a column's tally of levels what it is. `kind` is "text", unless some shard holds
# the column as quantities. Returns the `kind` to read it as ("ordered", "category", "id" or one of
# the quantity_forms), with the `note` to give and an `example`.
judge_text <- function(tally, kind, name, arg) {
  if (!is.null(tally$ranks) && kind == "text") {
    ranked <- level_key(tally$level) %in% c(NA, level_key(tally$ranks))
    return(if (all(ranked)) list(kind = "ordered") else list(kind = "category", note = "unranked"))
  }
  seen <- tally$rows > 0 & tally$form != "missing"
  form <- tally$form[seen]
  rows <- tally$rows[seen]
  numeric <- sum(rows[form != "word"]) + tally$other_rows > sum(rows[form == "word"])
  if (kind != "text" || (numeric && !tally$id)) {
    verdict <- judge_quantities(tally, seen, kind, name, arg)
    if (verdict$kind != "category") {
      return(verdict)
    }
  } else {
    verdict <- list(kind = "category")
  }
  distinct <- length(rows) > 1L && all(rows == 1) && 2 * length(rows) > sum(tally$rows)
  if (tally$id || distinct) {
    verdict$kind <- "id"
  }
  verdict
}

judge_quantities <- function(tally, seen, kind, name, arg) {
  form <- tally$form[seen]
  level <- tally$level[seen]
  typed <- kind != "text"
  if (!typed) {
    kind <- quantity_forms[which.max(tabulate(match(form, quantity_forms), 3L))]
  }
  many <- typed || sum(form != "word") > few_levels
  odd <- form != kind
  stray <- tally$level[tally$rows == 0 & !tally$form %in% c(kind, "missing")]
  if (any(form == "unclear") && many && !tally$factor) {
    abort_unclear(name, arg, level[form == "unclear"][1])
  }
  if (!typed && tally$factor && is_deliberate(tally, kind, many)) {
    return(list(kind = "category", note = if (many) "kept", example = level[1]))
  }
  tolerated <- if (many) max(3, length(form) / 10) else 0
  readable <- all(form[odd] == "word") && sum(odd) <= tolerated &&
    sum(tally$rows[seen][odd]) <= sum(tally$rows[seen][!odd]) + tally$other_rows
  if (!readable && !typed) {
    return(list(kind = "category", note = "kept", example = level[odd][1]))
  }
  if (!readable || length(stray) > 0L) {
    abort_types(name, kind, "text", c(stray, level[odd])[1])
  }
  gaps <- c(level[odd], tally$level[tally$form == "missing"])
  gaps <- gaps[!is.na(level_key(gaps))]
  list(kind = kind, note = c("converted", if (length(gaps) > 0L) "gaps"), example = gaps[1])
}

# Readers make no factor of pure numbers, so a factor of whole or few numbers is somebody's choice.
is_deliberate <- function(tally, kind, many) {
  level <- tally$level[tally$rows > 0 & !is.na(tally$level)]
  kind == "number" && (!many || all(grepl("^-?[0-9]+(e[+][0-9]+)?$", level, useBytes = TRUE)))
}
