# Values that dwarf their column, such as a fill value of 1e20 or -9999. Standardising by them would
# round the other values away, or shrink them until the column counts for nothing.

# How far beyond the range of a column's `core` a value dwarfs it. Heavy tails make the range many
# standard deviations wide, and few rows leave it uncertain: both raise the bar.
dwarfing_gap <- function(core) {
  width <- core$high - core$low
  (10 + 1000 / core$count) * width * (width / core$spread)
}

excess <- function(values, core) pmax(core$low - values, values - core$high)

# The moments of the `core`, which is column j without the values that dwarf the rest, and the
# farthest such `cell`. NULL if there is none, or if they have over a quarter of the weight.
find_core <- function(table, j, weights) {
  cells <- weighted_cells(table, j, weights)
  values <- replace(cells$values, cells$weights == 0, NA)
  moments_of <- function(values) {
    moments <- vector_moments(values, cells$weights)
    copied <- if (!is.na(values[length(values)])) cells$copies - 1 else 0
    replace(moments, "count", moments$count + copied)
  }
  inner <- whole <- moments_of(values)
  found <- NULL
  while (inner$inner_low < inner$inner_high && inner$mass >= 0.75 * whole$mass) {
    inside <- values >= inner$inner_low & values <= inner$inner_high
    inner <- moments_of(ifelse(inside, values, NA_real_))
    beyond <- excess(values, inner)
    far <- isTRUE(min(beyond[which(!inside)]) > dwarfing_gap(inner))
    if (far && inner$mass >= 0.75 * whole$mass) {
      row <- which.max(beyond)
      cell <- list(value = values[row], row = table$numbers[cells$rows[row]], arg = table$arg)
      found <- list(core = inner, cell = cell)
    }
  }
  found
}

# As sparse_cells() describes.
weighted_cells <- function(table, j, weights) {
  if (!is.null(table$sparse)) {
    return(sparse_cells(table$sparse, j, weights))
  }
  list(
    values = cell_values(j, table), weights = weights %||% rep(1, table$rows),
    rows = seq_len(table$rows), copies = 1
  )
}

find_cores <- function(summary, table, weights) {
  for (j in which(summary$core$inner_low < summary$core$inner_high)) {
    found <- find_core(table, j, weights)
    if (!is.null(found)) {
      summary$core <- set_moments(summary$core, j, found$core)
      summary$cells[[j]] <- list(found$cell)
    }
  }
  summary
}

# Where a cell dwarfs the core of all the tables, the column takes the core's centre and spread.
# Each of the `far` rules then says that a value beyond `limits` counts as the nearer of `places`.
# Unscaled values stay where they are, unless they would leave the rest no precision.
settle_far <- function(summary, scale) {
  for (j in which(lengths(summary$cells) > 0L & summary$kind %in% quantity_forms)) {
    core <- pick_moments(summary$core, j)
    gap <- dwarfing_gap(core)
    cell <- Find(function(cell) excess(cell$value, core) > gap, summary$cells[[j]])
    if (is.null(cell)) next
    ends <- c(core$low, core$high)
    moved <- scale || excess(cell$value, core) > 1e6 * diff(ends)
    summary <- add_note(summary, if (moved) "moved" else "far", j, c(cell$row, cell$arg))
    if (moved) {
      far <- list(column = j, limits = ends + c(-gap, gap), places = ends + c(-1, 1) * diff(ends))
      summary$far <- c(summary$far, list(far))
      core[c("low", "high")] <- far$places
      kept <- c("count", "centre", "spread", "low", "high")
      summary$moments <- set_moments(summary$moments, j, core[kept])
    }
  }
  summary
}

move_far <- function(values, far) {
  values[which(values < far$limits[1])] <- far$places[1]
  replace(values, which(values > far$limits[2]), far$places[2])
}

# For callers that standardise a numeric vector or matrix by a rule of their own.
limit_far <- function(x, weights, arg) {
  table <- read_table(x, arg)
  summary <- settle_far(find_cores(summarise_table(table, weights), table, weights), TRUE)
  inform_notes(summary$notes, summary$names)
  for (far in summary$far) {
    cells <- (far$column - 1) * NROW(x) + seq_len(NROW(x))
    x[cells] <- move_far(x[cells], far)
  }
  x
}
