# Columns of any class as plain ones, through their own methods and never from their storage.

# read_numbers() and read_text() know these themselves.
plain_classes <- c(
  "data.frame", "factor", "Date", "POSIXct", "difftime", "ITime", "integer64", "units"
)

class_owners <- c(
  data.table = "data.table", tbl_df = "tibble", integer64 = "bit64", haven_labelled = "haven",
  Period = "lubridate", Duration = "lubridate", Interval = "lubridate", Surv = "survival",
  sfc = "sf", xts = "xts", zoo = "zoo", hms = "hms", units = "units"
)

# An object from readRDS() may come without its package, and base R would drop its class or keep
# a key that no longer holds.
load_methods <- function(x) {
  classes <- c(oldClass(x), if (is.data.frame(x)) unlist(lapply(x, oldClass), use.names = FALSE))
  for (owner in class_owners[names(class_owners) %in% classes]) {
    requireNamespace(owner, quietly = TRUE)
  }
}

# A vector or a matrix with none but the plain_classes, or a data frame of such. `name` is NULL for
# an argument that is the column itself.
plain_column <- function(x, name, arg) {
  if (is.list(x) && (!is.object(x) || inherits(x, c("AsIs", "vctrs_list_of")))) {
    x <- if (is.data.frame(x)) x else unlist_column(x, name, arg)
  }
  if (!is.object(x) || inherits(x, plain_classes) || is_matrix_class(x)) {
    return(x)
  }
  load_methods(x)
  tryCatch(convert_column(x), error = function(cause) {
    abort(c(
      "{column_of(name, arg)} has the class {.cls {class(x)[1]}}, which cannot be read here.",
      x = "{quoted(conditionMessage(cause), 200L)}",
      i = "Convert it to numbers, dates or a factor, or leave it out with {.arg cols}."
    ))
  })
}

convert_column <- function(x) {
  seconds <- function(x) as.difftime(as.double(x), units = "secs")
  known <- c("POSIXlt", "Period", "Duration", "Interval", "haven_labelled", "Surv", "sfc")
  switch(c(intersect(known, class(x)), "other")[1],
    POSIXlt = as.POSIXct(x),
    Period = ,
    Duration = seconds(x),
    Interval = list2DF(list(start = lubridate::int_start(x), length = seconds(x))),
    haven_labelled = labelled_values(x),
    Surv = survival_columns(x),
    sfc = point_columns(x),
    other = own_values(x)
  )
}

own_values <- function(x) {
  if (!is.atomic(x)) {
    stop("It is not a vector of single values.")
  }
  convert <- switch(typeof(x),
    logical = as.logical, integer = , double = as.double, character = as.character, unclass
  )
  if (length(dim(x)) > 1L) unclass(x) else replace(convert(x), which(is.na(x)), NA)
}

# Declared missing codes are missing. If every other value has a label, the column is a category,
# which keeps its `values` in case another table holds it as numbers.
labelled_values <- function(x) {
  values <- replace(as.vector(unclass(x)), is.na(x), NA)
  labels <- attr(x, "labels")
  codes <- match(values, labels, incomparables = NA)
  if (anyNA(codes[!is.na(values)]) || all(is.na(values))) {
    return(values)
  }
  structure(codes, levels = make.unique(names(labels)), values = unname(labels), class = "factor")
}

# More than two states have no order.
survival_columns <- function(x) {
  columns <- as.data.frame(unclass(x)[, , drop = FALSE])
  if (!attr(x, "type") %in% c("right", "left", "counting")) {
    columns$status <- factor(columns$status)
  }
  columns
}

point_columns <- function(x) {
  if (!all(sf::st_is(x, "POINT"))) {
    stop("Only points have coordinates. sf::st_centroid() gives one for each shape.")
  }
  coordinates <- sf::st_coordinates(sf::st_cast(x, "POINT"))
  crs <- sf::st_crs(x)
  structure(coordinates, reference = if (is.na(crs$epsg)) crs$proj4string else crs$srid)
}

# Empty cells are missing. Cells of several types, as in a spreadsheet, are read as text.
unlist_column <- function(x, name, arg) {
  cells <- unname(unclass(x))
  bad <- which(lengths(cells) > 1L | vapply(cells, is.recursive, NA))[1]
  if (!is.na(bad)) {
    abort(c(
      "{column_of(name, arg)} is a list, so each of its cells must be a single value.",
      x = "Row {bad} is {describe(cells[[bad]])}.",
      i = "Spread it over several columns, or leave it out."
    ))
  }
  filled <- which(lengths(cells) == 1L & !is.na(cells))
  cells <- cells[filled]
  if (length(unique(lapply(cells, oldClass))) > 1L) {
    cells <- lapply(cells, as.character)
  }
  values <- if (length(cells) == 0L) NA else do.call(c, cells)
  values[match(seq_along(x), filled)]
}
