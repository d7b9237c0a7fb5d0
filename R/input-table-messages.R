# What users are told about their columns.

# `names` are the columns concerned, and `example` is from the first of them.
note_templates <- list(
  converted = "Read the text in column{?s} {.var {names}} as numbers, dates or times.",
  gaps = c(
    "Read the words among the values of column{?s} {.var {names}} as kinds of missing value.",
    i = "One is {.val {example}}. Correct any that stand for a value, or list them in `na.strings`."
  ),
  kept = c(
    "Did not read column{?s} {.var {names}} as numbers or dates, though most values look so.",
    i = "One value is {.val {example}}. If they are not labels, convert them to numbers or dates."
  ),
  unranked = c(
    "Read the ordered column{?s} {.var {names}} as unordered: no table lists all the levels.",
    i = "Give the factor the same levels in every table."
  ),
  spelling = c(
    "Merged levels that differ only by case, space or type style in column{?s} {.var {names}}.",
    i = "For example, {.val {example}}. To keep them apart, make the column a {.fn factor}."
  ),
  apart = c(
    "Kept apart factor levels that differ only by case, space or type style in
     column{?s} {.var {names}}.",
    i = "For example, {.val {example}}. To merge them, use {.fn as.character}."
  ),
  factor = c(
    "Read the factor{?s} {.var {names}} as categories, though the levels look like measurements or
     ids.",
    i = "Convert measurements with {.code as.numeric(as.character(x))} or {.fn as.Date}, and leave
         ids out with {.arg cols}."
  ),
  id = "Ignored column{?s} {.var {names}}: all or nearly all rows differ in text, like an id.",
  many = c(
    "Read column{?s} {.var {names}} as categories, though most levels have a single row.",
    i = "If they are ids or free text, leave them out."
  ),
  moved = c(
    "A few values dwarf the rest of column{?s} {.var {names}}, and are drawn in towards it.",
    i = "One is in row {example[1]} of {.arg {example[2]}}. If it is a fill value, make it `NA`."
  ),
  far = c(
    "A few values dwarf the rest of column{?s} {.var {names}}. Unscaled, they dominate the MMD.",
    i = "One is in row {example[1]} of {.arg {example[2]}}. If it is a fill value, make it `NA`."
  ),
  only_id = c(
    "Every row of the only column, {.var {names}}, is a different text, so all are equally far.",
    i = "One value is {.val {example}}. If it holds several, check the reader's separator."
  ),
  constant = "Ignored the constant column{?s} {.var {names}}.",
  holes = c(
    "Kept the rows with missing values in column{?s} {.var {names}}.",
    i = "Such a value counts as the column's mean, and being missing as one more column."
  ),
  flat = "Left column{?s} {.var {names}} unscaled: constant where the target has weight."
)

# These concern `count` rows or columns of the table `arg`, which `at` lists.
remark_templates <- list(
  heading = c(
    "Kept {cli::qty(count)}row{?s} {at} of {.arg {arg}}, with words where other rows have numbers.",
    i = "Remove any title, header, units or footnote, as with the reader's `skip`."
  ),
  total = c(
    "Kept {cli::qty(count)}row{?s} {at} of {.arg {arg}}, which may hold the total of the others.",
    i = "Remove any total: it counts as data, and distorts the scale of its columns."
  ),
  empty = "Ignored the empty {cli::qty(count)}row{?s} {at} of {.arg {arg}}.",
  blank = c(
    "Kept the empty {cli::qty(count)}row{?s} {at} of {.arg {arg}}.",
    i = "Remove any row that is only a spacer in the file."
  ),
  rounded = c(
    "Rounded the integers above 2^53 in {cli::qty(count)}column{?s} {.var {at}} of {.arg {arg}}.",
    i = "If they are ids or labels, convert them to text."
  )
)

quoted <- function(text, width = 60L) substr(as_utf8(text), 1L, width)

add_note <- function(summary, topic, column, example) {
  note <- summary$notes[[topic]] %||% list(example = quoted(example))
  summary$notes[[topic]] <- list(example = note$example, columns = c(note$columns, column))
  summary
}

new_remark <- function(at, arg) {
  more <- if (length(at) > 5L) paste(plain_number(length(at) - 5L), "more")
  list(arg = arg, at = c(as.character(utils::head(at, 5L)), more), count = length(at))
}

inform_notes <- function(notes, names) {
  for (topic in names(note_templates)[names(note_templates) %in% names(notes)]) {
    note <- notes[[topic]]
    if (length(note$columns) > 0L) {
      fields <- list(names = names[note$columns], example = note$example)
      inform(note_templates[[topic]], list2env(fields, parent = baseenv()))
    }
  }
}

# Shards tend to be alike, so the first speaks for all.
inform_remarks <- function(remarks) {
  for (topic in unique(names(remarks))) {
    fields <- c(remarks[[topic]], others = sum(names(remarks) == topic) - 1L)
    likewise <- if (fields$others > 0L) "Likewise in {others} more table{?s}."
    inform(c(remark_templates[[topic]], i = likewise), list2env(fields, parent = baseenv()))
  }
}

abort_unclear <- function(name, arg, example) {
  abort(c(
    "{column_of(name, arg)} holds numbers or dates as text that has no single safe reading.",
    x = "One value is {.val {quoted(example)}}.",
    i = "Convert it first: {.fn as.Date} takes the format, and {.fn read.csv} the decimal mark
         `dec`. Remove signs of thousands, currency and per cent, and infinite values. Replace a
         censored value, such as `<0.5`, by a number.",
    i = "If the values are labels, make the column a {.fn factor}."
  ))
}

abort_types <- function(name, kind, other, example = NULL, args = NULL) {
  holds <- c(number = "numbers", time = "dates or times", duration = "durations")[c(kind, other)]
  holds[is.na(holds)] <- "text or categories"
  abort(c(
    "Column {.var {name}} must have the same type in every table.",
    x = if (is.null(args)) {
      "It holds {holds[[1]]} in one table, but {holds[[2]]} in another."
    } else {
      "It holds {holds[[1]]} in {.arg {args[1]}}, but {holds[[2]]} in {.arg {args[2]}}."
    },
    x = if (!is.null(example)) "One value is {.val {quoted(example)}}.",
    i = "Convert the column, or give its type to the reader."
  ))
}
