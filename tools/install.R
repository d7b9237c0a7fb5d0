# Installs the package, and first whatever it needs that is missing.
source("tools/dependencies.R")
install_missing(declared_packages(c("Depends", "Imports")))
install_source()
