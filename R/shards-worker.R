# What workers do. Each task takes its own part, most often one source, and the `config` that all
# tasks share.

sketch_batches <- 4L

read_shard <- function(source, config) {
  # Every read of a shard draws the same numbers, with the caller's kind of generator.
  assign(".Random.seed", config$session$random, globalenv())
  set.seed(source$seed)
  x <- tryCatch(config$read(source$item), error = function(cause) {
    abort(c("Could not read {source$name}.", x = "{conditionMessage(cause)}"), "shard")
  })
  if (is.null(x) || !is_tabular(x)) {
    abort(c(
      "{.arg read} must return a vector, a matrix or a data frame.",
      x = "For {source$name} it returned {describe(x)}.",
      i = "An empty shard is a table with no rows."
    ), "shard")
  }
  input <- drop_rows(x, empty_rows(x), source$name)
  columns <- if (length(input$kept) > 0L) {
    choose_columns(x, config$kernel, config$cols, config$importance)
  }
  c(input, list(table = read_table(own_choice(input$x, columns), source$name), columns = columns))
}

summarise_shard <- function(source, config) {
  shard <- read_shard(source, config)
  summary <- inspect_table(shard$table)
  summary$remarks <- c(shard$remarks, summary$remarks)
  names <- column_names(shard$x)
  header <- if (isTRUE(shard$columns$narrowed)) {
    list(names = names %||% seq_len(NCOL(shard$x)), named = !is.null(names), arg = source$name)
  }
  c(summary, list(empty = length(shard$empty), columns = shard$columns, header = header))
}

# The shard as `x`, and encoded as `values`. The user has seen its messages once already.
reread_shard <- function(source, config) {
  shard <- suppressWarnings(suppressMessages(read_shard(source, config)))
  checked <- c("names", "rows", "kind", "step", "units", "text", "moments")
  if (!identical(summarise_table(shard$table)[checked], source$summary[checked])) {
    abort(c(
      "The data of {source$name} changed during the call.",
      i = "Each shard is read several times, and must have the same rows in the same order."
    ), "shard")
  }
  list(x = shard$x, kept = shard$kept, values = encode_table(shard$table, config$recipe)$values)
}

bind_shard <- function(values, config) {
  bind_radial(c(list(values = values), config$recipe[c("mismatch", "unit")]), config$kernel)
}

# `extent` is a point as far from the centre as any row, with the highest code of each category.
survey_shard <- function(source, config) {
  shard <- reread_shard(source, config)
  size <- ncol(shard$values)
  # Shards may be sorted alike, so each starts its spread at another place.
  shift <- floor(size * (source$place * sqrt(2)) %% 1)
  rows <- sort((spread_rows(size, source$count) + shift) %% size + 1)
  numeric <- seq_len(nrow(shard$values) - length(config$recipe$mismatch))
  radius <- sqrt(max(colSums(shard$values[numeric, , drop = FALSE]^2)))
  codes <- row_maxima(shard$values, length(numeric) + seq_along(config$recipe$mismatch))
  list(
    table = take_rows(shard$x, rows), values = shard$values[, rows, drop = FALSE],
    extent = c(radius * (numeric == 1L), codes)
  )
}

# A coreset's error is a small part of the result's, so it needs little effort.
reduce_shard <- function(source, config) {
  bound <- bind_shard(reread_shard(source, config)$values, config)
  problem <- new_problem(bound, source$count)
  found <- run_engine(problem, "prox", config$effort / 10, config$control, source$seed, FALSE)
  rows <- found$indices
  list(
    shard = rep(source$place, length(rows)), indices = rows,
    values = bound$values[, rows, drop = FALSE]
  )
}

count_regions <- function(source, config) {
  regions <- region_of(reread_shard(source, config)$values, config$regions)
  tabulate(regions, length(config$regions$cuts) + 1L)
}

# Without a `region` the task has the whole table, and so can score its rows as well.
solve_region <- function(task, config) {
  whole <- is.null(task$region)
  parts <- lapply(task$sources, function(source) {
    values <- reread_shard(source, config)$values
    rows <- seq_len(ncol(values))
    if (!whole) {
      rows <- which(region_of(values, config$regions) == task$region)
    }
    list(
      shard = rep(source$place, length(rows)), indices = rows, values = values[, rows, drop = FALSE]
    )
  })
  bound <- bind_shard(join_values(parts), config)
  parts <- join_picks(parts)
  problem <- new_problem(bound, task$n_pick)
  found <- run_engine(
    problem, config$method, config$effort, config$control, task$seed,
    scored = whole
  )
  c(lapply(parts, `[`, found$indices), if (whole) {
    list(kernel = bound$kernel, score = found[c("mmd", "mmd_se", "equivalent_n", "stages")])
  })
}

# The picked `rows`, `count` of them again for plots, and the sketch of this shard's part of the
# subset less its part of the table.
collect_shard <- function(source, config) {
  shard <- reread_shard(source, config)
  shown <- source$rows[spread_rows(length(source$rows), source$count)]
  sketch <- if (!is.null(config$sketch)) {
    weights <- tabulate(source$rows, ncol(shard$values)) / config$sketch$n - 1 / config$sketch$rows
    .Call(
      C_sketch_rows, config$sketch$frame, bind_shard(shard$values, config), weights, sketch_batches,
      config$seed, context()
    )
  }
  list(
    table = take_rows(shard$x, source$rows), shown = take_rows(shard$x, shown),
    values = shard$values[, shown, drop = FALSE], sketch = sketch,
    indices = shard$kept[source$rows]
  )
}
