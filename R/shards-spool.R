# Records wait for their region's turn in temporary files of this process. So workers need no
# common folder, and no process holds the table.

new_spool <- function(regions) {
  spool <- list2env(list(
    folder = tempfile("regions", tempdir(check = TRUE)), waiting = list(), held = 0,
    pieces = integer(regions), bytes = numeric(regions)
  ))
  dir.create(spool$folder)
  spool
}

record_bytes <- function(records) {
  values <- records$values
  (if (is_sparse(values)) 12 * length(values@x) else 8 * length(values)) +
    28 * length(records$weights)
}

spool_records <- function(spool, records) {
  spool$waiting[[length(spool$waiting) + 1L]] <- records
  spool$held <- spool$held + record_bytes(records)
  if (spool$held > tuning$shards$bytes) flush_spool(spool)
}

flush_spool <- function(spool) {
  records <- if (length(spool$waiting) > 0L) join_records(spool$waiting)
  spool$waiting <- list()
  spool$held <- 0
  for (rows in split(seq_along(records$region), as.integer(records$region))) {
    region <- records$region[rows[1]]
    piece <- take_records(records, rows)
    with_spool_file(spool, region, "ab", function(file) serialize(piece, file, xdr = FALSE))
    spool$pieces[region] <- spool$pieces[region] + 1L
    spool$bytes[region] <- spool$bytes[region] + record_bytes(piece)
  }
}

# NULL for a region without records.
read_spool <- function(spool, region) {
  if (spool$pieces[region] > 0L) {
    join_records(with_spool_file(spool, region, "rb", function(file) {
      replicate(spool$pieces[region], unserialize(file), simplify = FALSE)
    }))
  }
}

with_spool_file <- function(spool, region, mode, use) {
  con <- NULL
  on.exit(if (!is.null(con)) close(con))
  tryCatch(use(con <- file(file.path(spool$folder, region), mode)), error = function(cause) {
    abort(c(
      "Could not keep the shards' rows in {.path {spool$folder}}.",
      x = "{conditionMessage(cause)}", i = "Free some space, or start R with another `TMPDIR`."
    ), "size")
  })
}
