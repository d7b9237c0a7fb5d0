# The tests under AddressSanitizer and UBSan.
source .ci/common.sh
install_sanitized
LD_PRELOAD=$sanitizer_runtime test_installed
