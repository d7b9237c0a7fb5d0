# What users are told about their columns.

# `names` are the columns concerned, and `example` is from the first of them.
note_templates <- list(
  converted = "Read the text in column{?s} {.var {names}} as numbers, dates or times.",
  gaps = c(
    "Read the words among the values of column{?s} {.var {names}} as missing.",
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
    "Merged levels that differ only by case or surrounding space in column{?s} {.var {names}}.",
    i = "For example, {.val {example}}."
  ),
  id = "Ignored column{?s} {.var {names}}: every row has a different text, like an id.",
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

quoted <- function(text) substr(as_utf8(text), 1L, 60L)

add_note <- function(notes, topic, column, example) {
  if (is.null(notes[[topic]])) {
    notes[[topic]] <- list(example = quoted(example))
  }
  notes[[topic]]$columns <- c(notes[[topic]]$columns, column)
  notes
}

inform_notes <- function(notes, names) {
  for (topic in names(note_templates)) {
    note <- notes[[topic]]
    if (length(note$columns) > 0L) {
      fields <- list(names = names[note$columns], example = note$example)
      inform(note_templates[[topic]], list2env(fields, parent = baseenv()))
    }
  }
}

abort_unclear <- function(name, arg, example) {
  abort(c(
    "{column_of(name, arg)} holds numbers or dates as text that has no single safe reading.",
    x = "One value is {.val {quoted(example)}}.",
    i = "Convert it first: {.fn as.Date} takes the format, and {.fn read.csv} the decimal mark
         `dec`. Remove signs of thousands, currency and per cent, and infinite values.",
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
