# R CMD check as CRAN runs it, with the vignettes and the manual.
source .ci/common.sh
build_tarball
check_tarball
