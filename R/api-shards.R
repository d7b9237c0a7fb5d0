#' Pick the n rows that best represent a table in shards
#'
#' [mmd_quantize()] for a table that is stored in pieces, and may not fit in memory. Workers read
#' the shards, and only summaries and chosen rows come back. Scaling, category levels and a median
#' bandwidth are those of the whole table. Shards may be unequal, sorted, empty or unlike each
#' other, but must have the same columns: see [mmdquant-tables].
#'
#' @section Workers:
#' The work runs wherever `future::plan()` says, or in this process if the future package is not
#' installed. `set.seed()` fixes the result, whatever the plan. Every worker needs mmdquant, and
#' must be able to read every shard. Each uses the `threads` of `control`.
#'
#' `read` runs with this session's working folder (if the worker's machine has it), time zone,
#' locale and kind of random generator, and with the packages loaded here that define classes of
#' columns. Each shard has a seed of its own, so `read` may draw random numbers. It is sent with
#' every task, along with the variables that it uses, up to `options(future.globals.maxSize = )`.
#'
#' A shard that cannot be read, one that changes during the call, and a worker that dies each give
#' an error of class `mmdquant_error_shard` that names the shard. After an error or an interrupt,
#' the other workers are stopped. Before future 1.49.0, those on other machines or on Windows
#' finish their task first.
#'
#' @section Memory and reading:
#' The route depends on `n` and on the number of rows.
#'
#' * **Up to 1/64 of the rows.** Workers cut each shard down to a weighted coreset, and this process
#'   picks from their union. That has `16 * n` rows, or 256 for each shard, or 4,096, whichever is
#'   most, but no more than a quarter of the table. Each shard is read 4 times.
#' * **More.** The table is cut into 4 to 8 regions of nearby rows, or fewer if that would make them
#'   smaller than the largest shard or than 10,000 rows. A worker gathers one region from all
#'   shards, and picks its share. Each shard is read 4 times, and once for each region in it.
#' * **A table of up to 10,000 rows** is one region, whatever `n` is.
#'
#' This process also holds the result, 2,000 rows for plots, and the distinct texts of each shard
#' (but for ids and numbers, where a shard has over 20,000). Leave out id columns in `read` if there
#' are very many small shards.
#'
#' @param shards A vector or a list with an element for each shard, such as its file name.
#' @param n A whole number: how many rows to pick in all.
#' @param read A function that takes one element of `shards` and returns its vector, matrix or data
#'   frame. It must return the same rows, in the same order, each time.
#' @param kernel A [kernel][kernels]: energy, Gaussian, IMQ or Matern.
#' @inheritParams mmd_quantize
#' @return A list of class [mmd_quantization], as from [mmd_quantize()], but for these fields:
#' * `shard`: for each chosen row, the place of its shard in `shards`.
#' * `indices`: its row number within that shard. Rows are in order of `shard`, then of `indices`.
#' * `shards`: the number of shards.
#' * `mmd`, `mmd_se`, `stages`: the MMD is that to the whole table. Unless one worker gathered it
#'   all, the squared MMD is an unbiased estimate, and `stages` has the one row `"shards"`.
#' @examples
#' files <- tempfile(c("north", "south"), fileext = ".rds")
#' saveRDS(quakes[quakes$lat > -20, ], files[1])
#' saveRDS(quakes[quakes$lat <= -20, ], files[2])
#'
#' # To use two processes, first call future::plan("multisession", workers = 2).
#' set.seed(1)
#' q <- mmd_quantize_shards(files, 50)
#' q
#' head(as.data.frame(q))
#' unlink(files)
#' @export
mmd_quantize_shards <- function(shards, n, read = readRDS, ..., kernel = kernel_energy(),
                                method = c("prox", "stochastic", "greedy"), scale = TRUE,
                                effort = 1, control = mmd_control(), cols = NULL,
                                importance = NULL) {
  check_given(c(shards = missing(shards), n = missing(n)))
  check_no_dots(...)
  started <- seconds_now()
  sources <- shard_sources(shards)
  n <- check_count(n, "n")
  scale <- check_scale(scale)
  config <- list(
    read = check_function(read, "read"), kernel = check_shard_kernel(kernel),
    method = check_choice(method, "method", c("prox", "stochastic", "greedy")),
    effort = check_effort(effort), control = check_control(control), seed = new_seed(),
    cols = cols, importance = importance
  )
  for (i in seq_along(sources)) sources[[i]]$seed <- new_seed()
  config$session <- session_state()
  local_context(config$control, "Picking rows from shards")
  expect_work(5 * shard_pass_work)
  pool <- new_pool(config$read)

  summaries <- run_tasks(pool, summarise_shard, sources, config)
  sources <- Map(function(source, summary) c(source, list(summary = summary)), sources, summaries)
  sources <- sources[shard_sizes(sources) > 0]
  # Columns that are not matched come back too, so they must agree as well.
  headers <- Filter(length, lapply(summaries, `[[`, "header"))
  for (header in headers) match_columns(header, headers[[1]])
  summary <- merge_summaries(summaries)
  check_size(n, summary$rows)
  config$recipe <- table_recipe(summary, scale)
  survey <- survey_shards(pool, sources, config)
  config$kernel <- survey$bound$kernel

  picked <- pick_from_shards(pool, sources, n, survey, config, kernel)
  found <- collect_rows(pool, sources, picked, survey, config)
  found$stages <- found$stages %||%
    list2DF(list(stage = "shards", mmd = found$mmd, seconds = seconds_now() - started))
  as_quantization(found, found$points, list(
    shard = found$shard, shards = length(shards), kernel = picked$kernel %||% config$kernel,
    method = config$method, rows = summary$rows + sum(vapply(summaries, `[[`, 0L, "empty")),
    view = shard_view(survey, found, config$recipe, summary$columns),
    profile = config$recipe$profile, recipe = config$recipe, columns = summary$columns
  ))
}

# A source is all that a worker is told of one shard.
shard_sources <- function(shards) {
  if (!(is.atomic(shards) || is.list(shards)) || length(shards) == 0L || length(dim(shards)) > 1L) {
    abort(c(
      "{.arg shards} must be a vector or a list with an element for each shard.",
      x = "It is {describe(shards)}.",
      i = "Give file names, or a list of tables with {.code read = identity}."
    ))
  }
  lapply(seq_along(shards), function(i) {
    item <- shards[[i]]
    known_as <- if (is.character(item) && length(item) == 1L) item else names(shards)[i]
    suffix <- if (isTRUE(nzchar(known_as))) paste0(" (", as_utf8(known_as), ")")
    list(place = i, item = item, name = paste0("shard ", i, suffix))
  })
}

shard_sizes <- function(sources) vapply(sources, function(source) source$summary$rows, 0)

check_shard_kernel <- function(kernel) {
  if (!is_radial(check_kernel(kernel))) {
    abort(c(
      "With shards, {.arg kernel} must be the energy, Gaussian, IMQ or Matern kernel.",
      x = "It is the {format(kernel)}."
    ))
  }
  kernel
}

# Whole numbers that add up to `total`, each within 1 of its share.
share_out <- function(total, sizes) diff(round(cumsum(c(0, sizes)) / sum(sizes) * total))

# An even sample of the whole table, which settles the bandwidth, and the `frame` of r_shards.c.
survey_shards <- function(pool, sources, config) {
  sizes <- shard_sizes(sources)
  counts <- share_out(min(view_rows, sum(sizes)), sizes)
  parts <- run_tasks(pool, survey_shard, with_field(sources, "count", counts), config)
  bound <- bind_shard(join_values(parts), config)
  extent <- do.call(pmax, lapply(parts, `[[`, "extent"))
  config$kernel <- bound$kernel
  list(
    bound = bound, table = bind_shard_rows(lapply(parts, `[[`, "table")),
    frame = bind_shard(matrix(extent), config)
  )
}

with_field <- function(tasks, name, values) {
  Map(function(task, value) replace(task, name, list(value)), tasks, values)
}

join_values <- function(parts, name = "values") do.call(cbind, lapply(parts, `[[`, name))

# Fetches the picked rows, and scores them against all shards unless that is done.
collect_rows <- function(pool, sources, picked, survey, config) {
  order <- order(picked$shard, picked$indices)
  found <- c(lapply(picked[c("shard", "indices")], `[`, order), picked$score)
  places <- vapply(sources, `[[`, 0L, "place")
  tasks <- with_field(sources, "rows", split(found$indices, factor(found$shard, places)))
  tasks <- with_field(tasks, "count", share_out(min(view_rows, length(order)), lengths(
    lapply(tasks, `[[`, "rows")
  )))
  config$sketch <- if (is.null(picked$score)) {
    list(frame = survey$frame, n = length(order), rows = sum(shard_sizes(sources)))
  }
  sketch <- 0
  parts <- run_tasks(pool, collect_shard, tasks, config, function(part) {
    sketch <<- sketch + part$sketch
    part[names(part) != "sketch"]
  })
  found$indices <- unlist(lapply(parts, `[[`, "indices"))
  c(found, if (is.null(picked$score)) score_sketch(sketch, survey, config), list(
    points = bind_shard_rows(lapply(parts, `[[`, "table")), values = join_values(parts),
    shown = bind_shard_rows(lapply(parts, `[[`, "shown"))
  ))
}

score_sketch <- function(sketch, survey, config) {
  draws <- .Call(C_sketch_norms, survey$frame, sketch, sketch_batches, config$seed, context())
  score <- list(squared = mean(draws), se = stats::sd(draws) / sqrt(length(draws)))
  single_draw <- single_draw_squared(survey$bound, NULL)
  report_stages(score, "shards", 0, single_draw, survey$bound)[c("mmd", "mmd_se", "equivalent_n")]
}

shard_view <- function(survey, found, recipe, columns) {
  bound <- replace(survey$bound, "recipe", list(recipe))
  bound$values <- cbind(found$values, bound$values)
  bound$rows <- ncol(bound$values)
  tables <- lapply(list(found$shown, survey$table), same_choice, columns, "shards")
  new_view(tables[[1]], bound, seq_len(ncol(found$values)), NULL, tables[[2]])
}
