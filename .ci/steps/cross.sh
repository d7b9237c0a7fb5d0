# The core builds for Windows and arm64, and gives the right numbers on arm64.
source .ci/common.sh
mapfile -t sources < <(core_sources)
read -ra includes <<<"$(preprocessor_flags | xargs)"
flags=(-O2 -fopenmp "${includes[@]}" "${c_warnings[@]}" .ci/core-check.c "${sources[@]}" -lm)

# MinGW's own isnan() trips the warning that is switched off here.
x86_64-w64-mingw32-gcc -o "$scratch/core-check.exe" "${flags[@]}" -Wno-float-conversion
aarch64-linux-gnu-gcc -o "$scratch/core-check" "${flags[@]}"
qemu-aarch64 -L /usr/aarch64-linux-gnu "$scratch/core-check"
