# A feature map takes the user's columns to the coordinates that a kernel sees. It is learnt on the
# target, is plain data, and applies to any rows with those columns. It has the `scale` that was
# asked for, any `law` that was the target, and a `type`:
#   table     scaled, coded and perhaps whitened columns, for radial kernels (map-table.R)
#   cube      places in the unit cube, for discrepancy kernels (map-cube.R)
#   objects   the user's own objects with their numbers scaled, for a function (map-objects.R)
# Points are the `values` of some rows, with the `feature_map` that gave them.

# The points of the `tables`, which are named by their arguments. The last is the target, or a
# sample of the `law`.
learn_points <- function(tables, kernel, weights, scale, law = NULL) {
  if (kernel$name == "function") {
    apply_map(objects_map(tables, weights, scale, law), tables)
  } else if (!is.null(kernel$factors)) {
    apply_map(cube_map(law), tables)
  } else {
    table_points(tables, weights, scale, law)
  }
}

apply_map <- function(map, tables) {
  values <- switch(map$type,
    cube = cube_values(tables, map$law),
    objects = scale_objects(join_objects(tables), map),
    table = encode_tables(lapply(read_tables(tables, map$law), check_types, map), map)$values
  )
  list(values = values, mismatch = map$mismatch, divisor = map$divisor, feature_map = map)
}

# The points come with the `summary` that scaled them. One that is given may be of more rows.
table_points <- function(tables, weights = NULL, scale = TRUE, law = NULL, summary = NULL) {
  tables <- read_tables(tables, law)
  summary <- summary %||% summarise_tables(tables, weights)
  points <- encode_tables(tables, learn_table_map(tables, weights, scale, law, summary))
  points$summary <- summary
  if (!is_whiten(scale) || has_shape(law, scale)) {
    return(points)
  }
  whiten_points(points, weights, last_rows(ncol(points$values), tables[[length(tables)]]$rows))
}

last_rows <- function(total, count) total - count + seq_len(count)

read_tables <- function(tables, law = NULL) {
  for (i in seq_along(tables)) {
    tables[[i]] <- read_table(with_listed_levels(tables[[i]], law), names(tables)[i])
  }
  lapply(tables, check_filled)
}

# The other tables add their levels and their missing values, and decide nothing else.
summarise_tables <- function(tables, weights) {
  last <- length(tables)
  others <- lapply(tables[-last], inspect_table, encode_only = TRUE)
  merge_summaries(unname(c(list(inspect_table(tables[[last]], weights)), others)))
}

learn_table_map <- function(tables, weights, scale, law = NULL,
                            summary = summarise_tables(tables, weights)) {
  # The user has declared a law's factors, so none needs a remark.
  tell <- if (is.null(law) || law$kind == "sampler") identity else suppressMessages
  shaped <- has_shape(law, scale)
  map <- tell(new_table_map(if (shaped) law_summary(summary, law) else summary, scale))
  if (is_whiten(scale) && shaped && law$kind == "normal") {
    axes <- principal_axes(law$correlation)
    kept <- axes$values > 1e-9
    map <- with_rotation(map, map$column, axes$vectors[, kept, drop = FALSE], axes$values[kept])
  }
  replace(map, "law", list(law))
}

# Is the target a box or a normal distribution, even after scaling?
has_shape <- function(target, scale) {
  is.null(target$constraint) && isTRUE(target$kind %in% c("uniform", "normal")) &&
    !is_unit(scale)
}

# A box or a normal law is scaled by its own moments, and its factors keep their order.
law_summary <- function(summary, law) {
  centre <- law$mean %||% (law$lower + box_widths(law) / 2)
  spread <- law$spread %||% (box_widths(law) / sqrt(12))
  reach <- pmax(spread, 2^-51 * abs(centre))
  moments <- summary$moments
  summary$moments <- set_moments(moments, TRUE, list(
    centre = centre, spread = spread, count = 2^60, signature = seq_along(centre),
    low = pmin(moments$low, centre - reach), high = pmax(moments$high, centre + reach)
  ))
  summary$exact[] <- TRUE
  summary
}

# A map that only serves to show a table's columns.
quiet_map <- function(x, weights = NULL) {
  suppressMessages(new_table_map(summarise_table(read_table(x, "x"), weights), TRUE))
}
