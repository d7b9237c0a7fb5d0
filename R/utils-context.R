# What C gets from R for each call: threads, a way to report progress, and seeds.

# The bar is made when first needed, and closes with `frame`.
new_host <- function(control = mmd_control(), task = "Working", frame = parent.frame()) {
  force(frame)
  bar <- NULL
  progress <- function(done) {
    bar <<- bar %||% cli::cli_progress_bar(task, total = 1000, .envir = frame)
    cli::cli_progress_update(set = floor(999 * min(done, 1)), id = bar, .envir = frame)
  }
  shown <- control$progress %||% (interactive() && !isTRUE(getOption("knitr.in.progress")))
  list(threads = control$threads, progress = if (shown) progress)
}

# The host of a step that takes the work from the share `from` to the share `to`.
host_part <- function(host, from, to) {
  whole <- host$progress
  force(from)
  force(to)
  if (!is.null(whole)) {
    host$progress <- function(done) whole(from + done * (to - from))
  }
  host
}

new_seed <- function() sample.int(.Machine$integer.max, 1L)

seconds_now <- function() unclass(Sys.time())
