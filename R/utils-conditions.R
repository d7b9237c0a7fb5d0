# Messages are cli templates. Users' text enters only through `{}`, so it is never evaluated.

abort <- function(message, kind = "input", .envir = parent.frame()) {
  stop(errorCondition(
    cli::format_error(message, .envir = .envir),
    class = c(paste0("mmdquant_error_", kind), "mmdquant_error")
  ))
}

inform <- function(message, .envir = parent.frame()) {
  message(structure(
    list(message = paste0(message_text(message, .envir), "\n"), call = NULL),
    class = c("mmdquant_message", "message", "condition")
  ))
}

# Formatting takes longer than a small call, and a loop repeats its messages. So the last few texts
# are kept, of those whose `values` are all in an environment of their own.
message_text <- function(message, values) {
  if (!identical(parent.env(values), baseenv())) {
    return(cli::format_message(message, .envir = values))
  }
  style <- list(
    cli::console_width(), cli::num_ansi_colors(), cli::is_utf8_output(),
    options("cli.theme", "cli.condition_width", "cli.condition_unicode_bullets")
  )
  key <- list(message, as.list(values, sorted = TRUE), style)
  known <- Find(function(told) identical(told$key, key), the$told)
  if (is.null(known)) {
    known <- list(key = key, text = cli::format_message(message, .envir = values))
    the$told <- utils::head(c(list(known), the$told), 8L)
  }
  known$text
}

# Runs a user's function, so that its failure names the argument that it came from.
call_user <- function(f, arg, ...) {
  tryCatch(f(...), error = function(cause) {
    abort(c("{.arg {arg}} failed.", x = "{conditionMessage(cause)}"), "callback")
  })
}
