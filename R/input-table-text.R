# Text and factors: their distinct levels, and what each level stands for.

missing_words <- c("", "na", "n/a", "#n/a", "n.a.", "nan", "null", "-", "--", ".", "?")
quantity_forms <- c("number", "time", "duration")

as_utf8 <- function(text) iconv(enc2utf8(as.character(text)), "UTF-8", "UTF-8", sub = "byte")

# Without invisible characters or extra space, and with the plain forms of accents, full-width
# characters, minus signs and apostrophes.
plain_text <- function(text) {
  if (!any(grepl("[^ -~]|^ | $|  ", text, perl = TRUE, useBytes = TRUE))) {
    return(as.character(text))
  }
  text <- chartr("\u2212\u2019\uff01-\uff5e", "-'!-~", utf8::utf8_normalize(as_utf8(text)))
  gsub("^ | $", "", gsub("[\\h\\v]+", " ", gsub("\\p{Cf}", "", text, perl = TRUE), perl = TRUE))
}

# Texts with the same key are one level. Readers disagree on whether an empty cell is NA.
level_key <- function(level) {
  key <- tolower(plain_text(level))
  replace(key, !nzchar(key), NA)
}

# A code from 1 for each of these distinct texts. Those with one key share a code, but the levels
# that a factor has `declared` never do.
level_codes <- function(key, declared) {
  own <- which(declared & !is.na(key))
  apart <- own[duplicated(key[own])]
  first <- replace(match(key, key), apart, apart)
  match(first, unique(first))
}

# As match(), but a text that is not among the `known` ones is found by its key.
find_levels <- function(level, known) {
  at <- match(level, known)
  open <- which(is.na(at) & !is.na(level))
  if (length(open) > 0L) {
    at[open] <- match(level_key(level[open]), level_key(known))
  }
  at
}

# Codes count from 1 by first appearance, and NA is a level. A labelled column has `values`.
read_text <- function(x) {
  cells <- as.vector(unclass(x))
  distinct <- unique(cells)
  level <- if (is.factor(x)) levels(x)[distinct] else distinct
  values <- attr(x, "values")[distinct]
  parsed <- if (is.numeric(values)) {
    list(form = ifelse(is.na(values), "missing", "number"), value = as.double(values))
  }
  c(parsed %||% parse_levels(level), list(
    codes = match(cells, distinct), level = level, factor = is.factor(x),
    labelled = is.numeric(values), place = if (is.factor(x)) distinct,
    ranks = if (is.ordered(x)) levels(x)[!is.na(level_key(levels(x)))]
  ))
}

# Dates with no time of day count in days, as a Date does.
text_step <- function(text) {
  times <- text$value[text$form == "time"]
  if (length(times) > 0L && all(times %% seconds_in[["days"]] == 0)) seconds_in[["days"]] else 1
}

# Each level's `form`, and its `value` where that is one of the quantity_forms. The other forms are
# "missing", "word", "code" (digits that are no amount) and "unclear" (a quantity, but which?).
# `date_order` is what these levels show, or else the one given.
parse_levels <- function(level, date_order = NULL) {
  form <- c("word", "missing")[is.na(level) + 1L]
  value <- rep(NA_real_, length(level))
  # Most words go no further than this test.
  open <- which(grepl(
    "^[^a-z0-9]*+($|[0-9]|(n.?a.?|null|inf|infinity|lo[dq])[^a-z]*$|[a-z]{3,9}\\.? \\d+,? \\d)",
    level,
    ignore.case = TRUE, perl = TRUE, useBytes = TRUE
  ) & !is.na(level))
  if (length(open) == 0L) {
    return(list(form = form, value = value, date_order = date_order))
  }
  text <- tolower(plain_text(level[open]))
  dates <- year_first(text, date_order)
  text <- ifelse(grepl(level_patterns[["time"]], dates$text, perl = TRUE), dates$text, text)
  for (name in names(level_patterns)) {
    if (length(open) == 0L) break
    hit <- grepl(level_patterns[[name]], text, perl = TRUE)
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
  form[open[text %in% missing_words]] <- "missing"
  list(form = form, value = value, date_order = dates$order)
}

month_words <- tolower(c(month.name, "Sept", month.abb))
month_pattern <- paste0("(", paste(month_words, collapse = "|"), ")\\.?")

# For text in lower case. The first that matches wins.
level_patterns <- local({
  clock <- "\\d+:[0-5]\\d(:[0-5]\\d(\\.\\d+)?)?"
  amount <- "[-+(\\p{Sc} ]*(\\d+([.,' ]\\d{3})*([.,]\\d+)?|\\.\\d+)(e[-+]?\\d+)?[-+)%\\p{Sc} ]*"
  c(
    code = "^(0\\d+|\\d{17,}|9\\d{15})$",
    number = "^[-+]?(\\d+\\.?\\d*|\\.\\d+)(e[-+]?\\d+)?$",
    time = paste0(
      "^\\d{4}[-/.]\\d\\d?[-/.]\\d\\d?([t ]", clock, " ?(z|utc|gmt|[-+]\\d\\d:?(\\d\\d)?)?)?$"
    ),
    duration = paste0("^", clock, "$"),
    unclear = paste0(
      "^([<>\u2264\u2265]=?)?", amount, "$|^< ?lo[dq]$|^[-+]?inf(inity)?$|", clock, " ?[ap]m$",
      "|^\\d\\d?[-/.]\\d\\d?[-/.](\\d\\d){1,2}( |$)|^\\d\\d?[-. ]+", month_pattern, "[- ]\\d+",
      "|^", month_pattern, " \\d\\d?, \\d{4}"
    )
  )
})

# Rewrites dates that end in the year as year-month-day. Where the month is a number, its place is
# known only if some date has a day above 12, and none has one in the other place.
year_first <- function(text, order = NULL) {
  day_month <- paste0("^(\\d\\d?)[-/. ]*", month_pattern, "[-/, ]*(\\d{4})\\b")
  month_day <- paste0("^", month_pattern, " (\\d\\d?),? (\\d{4})\\b")
  text <- sub(day_month, "\\3-\\2-\\1", text, perl = TRUE)
  text <- sub(month_day, "\\3-\\1-\\2", text, perl = TRUE)
  numeric <- "^(\\d\\d?)[-/.](\\d\\d?)[-/.](\\d{4})\\b"
  at <- grep(numeric, text, perl = TRUE)
  part <- function(group) as.integer(sub(paste0(numeric, ".*"), group, text[at], perl = TRUE))
  shown <- c("dmy", "mdy")[c(any(part("\\1") > 12L), any(part("\\2") > 12L))]
  order <- if (length(shown) > 0L) shown else order
  if (length(order) != 1L) {
    at <- at[part("\\1") == part("\\2")]
  }
  layout <- if (identical(order, "mdy")) "\\3-\\1-\\2" else "\\3-\\2-\\1"
  text[at] <- sub(numeric, layout, text[at], perl = TRUE)
  # strptime() knows the months only in the language of the locale.
  named <- grep(paste0("^\\d{4}-", month_pattern, "-"), text, perl = TRUE)
  month <- match(substr(text[named], 6L, 8L), tolower(month.abb))
  text[named] <- paste0(substr(text[named], 1L, 5L), month, sub("^.{5}[a-z.]+", "", text[named]))
  list(text = text, order = order)
}

# In seconds. The hours may pass 24, which strptime() would refuse.
parse_clock <- function(text) {
  vapply(strsplit(text, ":"), function(part) sum(as.numeric(part) * 60^(3 - seq_along(part))), 0)
}

# Seconds since 1970. A time without a zone is in UTC.
parse_time <- function(text) {
  day <- as.Date(chartr("/.", "--", text), "%Y-%m-%d")
  clock <- sub("^[^t ]+[t ]?([0-9:.]*).*", "\\1", text, perl = TRUE)
  zone <- sub("^.*:.*[-+](\\d\\d):?(\\d*)$|.*", "0\\1:0\\2", text, perl = TRUE)
  west <- grepl(":.*-", text, perl = TRUE)
  unclass(day) * seconds_in[["days"]] + parse_clock(clock) + ifelse(west, 1, -1) * parse_clock(zone)
}
