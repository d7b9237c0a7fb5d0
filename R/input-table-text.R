# Text and factors: their distinct levels, and what each level stands for.

missing_words <- c("", "na", "n/a", "#n/a", "n.a.", "nan", "null", "-", "--", ".", "?")
quantity_forms <- c("number", "time", "duration")

as_utf8 <- function(text) iconv(enc2utf8(as.character(text)), "UTF-8", "UTF-8", sub = "byte")

# Without invisible characters or extra space, and with the plain forms of full-width characters,
# minus signs and apostrophes.
plain_text <- function(text) {
  text <- chartr("\u2212\u2019\uff01-\uff5e", "-'!-~", as_utf8(text))
  gsub("^ | $", "", gsub("[\\h\\v]+", " ", gsub("\\p{Cf}", "", text, perl = TRUE), perl = TRUE))
}

# Levels with the same key are one level. Readers disagree on whether an empty cell is NA.
level_key <- function(level) {
  key <- tolower(plain_text(level))
  replace(key, !nzchar(key), NA)
}

# Two of these distinct keys that are probably one word: with and without a final stop, or with an
# accent as part of its letter and as a character of its own.
look_alikes <- function(keys) {
  stopped <- match(sub("(?<=\\p{L})[.,;]$", "", keys, perl = TRUE), keys)
  twin <- replace(stopped, stopped == seq_along(keys), NA)
  loose <- grepl("[\u0300-\u036f\u1160-\u11ff\u3099\u309a]", keys, perl = TRUE)
  if (any(loose)) {
    outline <- gsub("(?=.\\p{M}|[^ -~])\\X", "\ufffd", keys, perl = TRUE)
    twin[loose] <- which(!loose)[match(outline[loose], outline[!loose])]
  }
  first <- which(!is.na(twin))[1]
  if (!is.na(first)) keys[c(twin[first], first)]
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

# Dates with no time of day count in days, as a Date does.
text_step <- function(text) {
  times <- text$value[text$form == "time"]
  if (length(times) > 0L && all(times %% seconds_in[["days"]] == 0)) seconds_in[["days"]] else 1
}

# Each level's `form`, and its `value` where that is one of the quantity_forms. The other forms are
# "missing", "word", "code" (digits that are no amount) and "unclear" (a quantity, but which?).
parse_levels <- function(level) {
  form <- c("word", "missing")[is.na(level) + 1L]
  value <- rep(NA_real_, length(level))
  # Most words go no further than this test.
  open <- which(grepl(
    "^[^a-z0-9]*+($|[0-9]|(n.?a.?|null|inf|infinity)[^a-z]*$|[a-z]{3,9}\\.? [0-9].*,)",
    level,
    ignore.case = TRUE, perl = TRUE, useBytes = TRUE
  ) & !is.na(level))
  text <- plain_text(level[open])
  for (name in names(level_patterns)) {
    if (length(open) == 0L) break
    hit <- grepl(level_patterns[[name]], text, ignore.case = TRUE, perl = TRUE)
    form[open[hit]] <- name
    if (name %in% quantity_forms && any(hit)) {
      parse <- switch(name, number = as.numeric, time = parse_time, duration = parse_clock)
      parsed <- parse(text[hit])
      value[open[hit]] <- replace(parsed, !is.finite(parsed), NA)
      form[open[hit][!is.finite(parsed)]] <- "unclear"
    }
    open <- open[!hit]
    text <- text[!hit]
  }
  form[open[tolower(text) %in% missing_words]] <- "missing"
  list(form = form, value = value)
}

# The first that matches wins.
level_patterns <- local({
  clock <- "(\\d+):([0-5]\\d)(?::([0-5]\\d(?:\\.\\d+)?))?"
  sign <- "[-+(\\p{Sc}\\h]*"
  month <- "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\\.?"
  c(
    code = "^(0\\d+|\\d{17,})$",
    number = "^[-+]?(\\d+\\.?\\d*|\\.\\d+)(e[-+]?\\d+)?$",
    time = paste0(
      "^(\\d{4}[-/]\\d\\d?[-/]\\d\\d?)(?:[t ]", clock,
      " ?(?:z|utc|gmt|([-+])(\\d\\d):?(\\d\\d)?)?)?$"
    ),
    duration = paste0("^", clock, "$"),
    unclear = paste0(
      "^", sign, "\\d+([.,'\\h]\\d{3})*([.,]\\d+)?(e[-+]?\\d+)?[-)%\\p{Sc}\\h]*$",
      "|^[-+]?inf(inity)?$|^\\d\\d?[-/.]\\d\\d?[-/.](\\d\\d){1,2}( |$)|^", clock, " ?[ap]m$",
      "|^\\d\\d?[-. ]+", month, "[- ]\\d+|^", month, " \\d\\d?, \\d{4}"
    )
  )
})

# A function that gives what a group of the form's pattern matched in each text.
pattern_groups <- function(text, form) {
  found <- regexpr(level_patterns[[form]], text, ignore.case = TRUE, perl = TRUE)
  start <- attr(found, "capture.start")
  end <- start + attr(found, "capture.length") - 1L
  function(j) substring(text, start[, j], end[, j])
}

# Groups j are hours, minutes and seconds; one that is absent counts as 0.
clock_seconds <- function(group, j) {
  seconds <- 0
  for (k in seq_along(j)) {
    seconds <- seconds + 60^(3 - k) * pmax(as.numeric(group(j[k])), 0, na.rm = TRUE)
  }
  seconds
}

parse_clock <- function(text) clock_seconds(pattern_groups(text, "duration"), 1:3)

# Seconds since 1970. A time without a zone is in UTC.
parse_time <- function(text) {
  group <- pattern_groups(text, "time")
  dates <- group(1)
  distinct <- unique(dates)
  day <- unclass(as.Date(chartr("/", "-", distinct), "%Y-%m-%d"))[match(dates, distinct)]
  zone <- ifelse(group(5) == "-", -1, 1) * clock_seconds(group, 6:7)
  day * seconds_in[["days"]] + clock_seconds(group, 2:4) - zone
}
