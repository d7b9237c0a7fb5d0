# The tests under AddressSanitizer and UBSan. R itself has neither, so their runtime is preloaded.
source .ci/common.sh
sanitize='-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all'
install_with "CFLAGS = -g1 -O1 -fno-omit-frame-pointer $sanitize" "LDFLAGS = $sanitize"
ldd "$shared_object" | grep libasan

# R frees nothing at exit, and some suggested packages throw C++ exceptions.
export ASAN_OPTIONS=detect_leaks=0 UBSAN_OPTIONS=print_stacktrace=1
LD_PRELOAD="$(gcc -print-file-name=libasan.so) $(gcc -print-file-name=libstdc++.so)" test_installed
