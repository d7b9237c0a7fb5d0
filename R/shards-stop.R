# Stopping the workers after an error or an interrupt. Old versions of future cannot cancel a task,
# so a worker on this machine lists its process id in a folder, the roster, and gets an interrupt.
# Whoever removes that file first decides, so no interrupt arrives after the task has ended.

new_roster <- function() {
  roster <- list(folder = tempfile("workers"), machine = Sys.info()[["nodename"]])
  dir.create(roster$folder)
  roster
}

# The value of `code`, or the interrupt that ended it. On Windows a signal would end the process.
while_listed <- function(roster, code) {
  entry <- file.path(roster$folder, Sys.getpid())
  is_local <- .Platform$OS.type == "unix" && Sys.info()[["nodename"]] == roster$machine
  tryCatch(interrupt = identity, {
    listed <- is_local && file.create(entry, showWarnings = FALSE)
    value <- if (!file.exists(file.path(roster$folder, ".stopped"))) try(code, silent = TRUE)
    if (listed && !suppressWarnings(file.remove(entry))) Sys.sleep(10)
    if (inherits(value, "try-error")) stop(attr(value, "condition")) else value
  })
}

stop_workers <- function(futures, roster) {
  if (length(futures) == 0L) {
    return(unlink(roster$folder, recursive = TRUE))
  }
  file.create(file.path(roster$folder, ".stopped"))
  ids <- list.files(roster$folder)
  claimed <- ids[suppressWarnings(file.remove(file.path(roster$folder, ids)))]
  tools::pskill(as.integer(claimed), tools::SIGINT)
  deadline <- seconds_now() + 1
  is_busy <- function(future) isFALSE(try(future::resolved(future), silent = TRUE))
  while (length(futures) > 0L && seconds_now() < deadline) {
    futures <- Filter(is_busy, futures)
  }
  cancel <- asNamespace("future")$cancel
  if (!is.null(cancel)) lapply(futures, cancel)
}
