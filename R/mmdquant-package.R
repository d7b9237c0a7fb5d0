#' @keywords internal
#' @useDynLib mmdquant, .registration = TRUE, .fixes = "C_"
"_PACKAGE"
