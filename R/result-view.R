# A view is what a result keeps in order to be plotted. For a small table that is the `table`, its
# `weights`, the `chosen` rows and the `feature_map`, and the rest waits for the plot. A built view
# has a spread of `background` rows of the target and then the chosen rows, in one or two forms:
#   columns, margins               up to `view_columns` columns in the user's units, and the
#                                  target's distribution in each
#   values, mismatch, dims         coordinates of the feature map, up to `view_dims` of its `dims`
#   components                     the first principal components, for many sparse coordinates
#   gram, landmarks, mmd_scale     kernel values between the rows and a few of them

view_rows <- 2000L
view_cells <- 45000L
view_dims <- 100L
view_columns <- 50L
view_landmarks <- 16L

# All of the candidates' `rows` are kept, so a caller with very many should pass a spread of them.
new_view <- function(comparison, rows) {
  bound <- comparison$bound
  target <- comparison$target_table
  map <- shown_map(comparison)
  used <- length(unique(map$column))
  view <- list(table = target$x, weights = target$weights, feature_map = map)
  view$chosen <- if (!is.null(map)) take_rows(comparison$x, rows)
  if (has_coordinates(bound) || (!is.null(map) && used <= 2L)) {
    # Ids count for nothing, and are not to be kept.
    cells <- as.double(NROW(target$x)) * length(map$names)
    waits <- !any(map$kind == "id") && cells <= view_cells
    return(if (waits) view else build_view(view))
  }
  total <- count_rows(target$x)
  count <- view_cells %/% (2L * view_landmarks + used)
  background <- unique(spread_rows(total, count, target$weights))
  landmarks <- spread_rows(length(background), view_landmarks)
  behind <- background + bound$rows - total
  c(if (!is.null(map)) view_columns_of(view, background), list(
    background = length(background), gram = kernel_gram(bound, c(behind, rows), behind[landmarks]),
    landmarks = landmarks, distances = inherits(target$x, "dist"), mmd_scale = bound$mmd_scale
  ))
}

# The built view of a result.
result_view <- function(x) {
  view <- upgrade_result(x, quiet = TRUE)$view
  if (is.null(view[["chosen"]])) view else c(build_view(view), view[c("fixed", "part")])
}

build_view <- function(view) {
  map <- view$feature_map
  used <- length(unique(map$column))
  wide <- isTRUE(map$sparse) && length(map$column) > view_dims
  stored <- min(used, view_columns) + if (wide) 2L else min(length(map$column), view_dims)
  count <- min(view_rows, view_cells %/% max(stored, 1L))
  background <- unique(spread_rows(NROW(view$table), count, view$weights))
  built <- c(list(background = length(background)), view_columns_of(view, background))
  if (used <= 2L) {
    return(built)
  }
  tables <- list(target = take_rows(view$table, background), x = view$chosen)
  values <- encode_tables(read_tables(tables), map)$values
  if (wide) {
    return(c(built, list(components = sparse_components(values))))
  }
  axes <- spread_rows(nrow(values), view_dims)
  coded <- axes - (nrow(values) - length(map$mismatch))
  c(built, list(
    values = as.matrix(values[axes, , drop = FALSE]), mismatch = map$mismatch[coded[coded > 0]],
    dims = nrow(values)
  ))
}

view_columns_of <- function(view, background) {
  map <- view$feature_map
  used <- if (length(map$column) > 0L) sort(unique(map$column)) else 1L
  shown <- utils::head(used[order(-map$importance[used])], view_columns)
  even <- spread_rows(NROW(view$table), 5000L, view$weights)
  sample <- plain_columns(view$table, map, shown, c(background, even))
  if (!map$named && length(map$names) == 1L) {
    names(sample) <- "x"
  }
  behind <- seq_along(background)
  list(
    columns = Map(join_column, lapply(sample, `[`, behind), plain_columns(view$chosen, map, shown)),
    margins = lapply(lapply(sample, `[`, length(behind) + seq_along(even)), column_margin)
  )
}

# The map by which the target's columns are shown. A kernel that has none may still have a table.
shown_map <- function(comparison) {
  map <- comparison$bound$feature_map
  if (is.null(map) || map$type == "table") {
    return(map)
  }
  x <- comparison$target_table$x
  finite <- function(column) is.numeric(column) && !any(is.infinite(column))
  plain <- NCOL(x) <= view_columns && all(vapply(if (is.data.frame(x)) x else list(x), finite, NA))
  if (plain || map$type == "cube") quiet_map(x, comparison$target_table$weights)
}

join_column <- function(background, chosen) {
  column <- c(background, chosen)
  if (is.factor(column) || is.logical(column)) factor(column) else column
}

# For numbers, 200 evenly spaced quantiles, of which the missing values have their share. For a
# factor, the shares of its 20 commonest levels.
column_margin <- function(column) {
  if (!is.factor(column) && !is.logical(column)) {
    ranks <- ceiling((1:200 - 0.5) / 200 * length(column))
    known <- as.double(if (anyNA(column)) column[!is.na(column)] else column)
    return(`attributes<-`(sorted_columns(known)[ranks], attributes(column)))
  }
  column <- factor(column, exclude = NULL)
  shares <- stats::setNames(tabulate(column) / length(column), levels(column))
  shares[sort(utils::head(order(-shares), 20L))]
}
