# Writes the list of object files in src/Makevars, where a portable make allows no wildcard.
# Run it after adding or removing a C file:
#   Rscript tools/objects.R
objects <- sub("c$", "o", sort(list.files("src", "[.]c$", recursive = TRUE), method = "radix"))
lines <- readLines("src/Makevars")
lines <- lines[!grepl("^  .*[.]o( \\\\)?$", lines)]
listed <- paste0("  ", objects, c(rep(" \\", length(objects) - 1L), ""))
writeLines(append(lines, listed, grep("^OBJECTS =", lines)), "src/Makevars")
