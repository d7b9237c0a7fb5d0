# The tests on a build with clang and its OpenMP.
source .ci/common.sh
install_with 'CC = clang'
readelf -p .comment "$shared_object" | grep clang
test_installed
