# Every entry point, with a garbage collection at each allocation.
source .ci/common.sh
install_with
Rscript .ci/gctorture.R
