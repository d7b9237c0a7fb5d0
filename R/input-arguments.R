# The arguments that exported functions share, each checked in one place.

# Reads them from the frame of the exported function that calls it, and starts that call's context.
# Returns the options by name, the column arguments as they were `written`, and the names of all
# that were `given`. Arguments without a default must be given, unless they are `optional`.
read_arguments <- function(task, optional = NULL) {
  frame <- parent.frame()
  defaults <- formals(sys.function(sys.parent()))
  form <- argument_form(defaults)
  absent <- eval(form$absent, frame)
  required <- form$required & !form$names %in% optional
  check_given(absent[required])
  check_given(c(target = any(required[form$names == "target"]) && is.null(frame$target)))
  if (form$dots) eval(quote(check_no_dots(...)), frame)
  args <- lapply(form$options, function(name) {
    check_option(frame[[name]], name, defaults[[name]], absent[[name]])
  })
  # A wrapper may pass on all the choices, and so make none.
  absent[form$names == "match"] <- length(frame$match) != 1L
  local_context(args$control %||% mmd_control(), task, frame)
  written <- lapply(form$columns[!absent[form$columns]], written_argument, frame)
  c(args, list(written = written, given = form$names[!absent]))
}

# What follows from a function's formal arguments alone. The last one's is kept, for loops.
argument_form <- function(defaults) {
  if (!identical(the$form$defaults, defaults)) {
    names <- stats::setNames(nm = setdiff(names(defaults), "..."))
    the$form <- list(
      defaults = defaults, names = unname(names), dots = "..." %in% names(defaults),
      absent = as.call(c(base::c, lapply(names, function(name) call("missing", as.name(name))))),
      required = vapply(defaults[names], identical, NA, substitute()),
      options = names[names %in% c(names(option_checks), "method", "match", "solver")],
      columns = names[names %in% column_arguments]
    )
  }
  the$form
}

option_checks <- list(
  kernel = function(value) check_kernel(value),
  scale = function(value) check_scale(value),
  effort = function(value) check_number(value, "effort", min = 0, max = 1000),
  control = function(value) check_control(value),
  level = function(value) check_number(value, "level", min = 0.5, max = 0.9999),
  importance = identity
)

# An option without a check of its own lists its choices as its default.
check_option <- function(value, name, default, absent) {
  check <- option_checks[[name]]
  if (is.null(value) && is.null(default)) {
    NULL
  } else if (is.null(check)) {
    check_choice(value, name, eval(default))
  } else if (absent && is.call(default)) {
    value # its constructor has checked it
  } else {
    check(value)
  }
}

check_scale <- function(scale) {
  if (!isTRUE(scale) && !isFALSE(scale) && !is_unit(scale) && !is_whiten(scale)) {
    abort(c(
      "{.arg scale} must be `TRUE`, `FALSE`, {.val unit} or {.val whiten}.",
      x = "It is {describe(scale)}."
    ))
  }
  as.vector(scale)
}

is_unit <- function(scale) is.character(scale) && identical(as.vector(scale), "unit")

is_whiten <- function(scale) is.character(scale) && identical(as.vector(scale), "whiten")
