# The tests on a build without OpenMP, as on macOS.
source .ci/common.sh
install_with 'SHLIB_OPENMP_CFLAGS ='
[ "$(nm -D "$shared_object" | grep -ci 'omp_')" -eq 0 ]
MMDQUANT_EXPECT_THREADS=false test_installed
