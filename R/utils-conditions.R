# Messages are cli templates. Users' text enters only through `{}`, so it is never evaluated.

abort <- function(message, kind = "input", .envir = parent.frame()) {
  stop(errorCondition(
    cli::format_error(message, .envir = .envir),
    class = c(paste0("mmdquant_error_", kind), "mmdquant_error")
  ))
}

inform <- function(message, .envir = parent.frame()) {
  text <- paste0(cli::format_message(message, .envir = .envir), "\n")
  message(structure(
    list(message = text, call = NULL),
    class = c("mmdquant_message", "message", "condition")
  ))
}

# Runs a user's function, so that its failure names the argument that it came from.
call_user <- function(f, arg, ...) {
  tryCatch(f(...), error = function(cause) {
    abort(c("{.arg {arg}} failed.", x = "{conditionMessage(cause)}"), "callback")
  })
}
