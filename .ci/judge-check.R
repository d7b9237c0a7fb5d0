# Fails unless the log of R CMD check is complete and holds nothing but a new submission's note.
log <- commandArgs(trailingOnly = TRUE)
stopifnot("The check did not finish" = any(startsWith(readLines(log), "Status: ")))

details <- tools::check_packages_in_dir_details(logs = log)
remarks <- gsub("Maintainer: [^\n]*|New submission|\\s", "", details$Output)
expected <- details$Status %in% c("OK", "INFO") |
  (details$Check == "CRAN incoming feasibility" & remarks == "")
if (!all(expected)) {
  stop("R CMD check objects to: ", toString(details$Check[!expected]), call. = FALSE)
}
