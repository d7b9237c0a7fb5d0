# Static checks of the C code. R CMD check analyses the R code.
source .ci/common.sh
read -ra flags <<<"$(preprocessor_flags | xargs)"
status=0
for file in $(git ls-files --cached --others --exclude-standard '*.c'); do
  gcc -std=c99 -O2 -fopenmp "${c_warnings[@]}" "${flags[@]}" -MMD -MF - -S -o "$scratch/out.s" "$file" \
    >>"$scratch/reached" || status=1
  for dialect in '-std=c2x -fopenmp' -std=c99; do
    # shellcheck disable=SC2086
    clang $dialect "${c_warnings[@]}" "${flags[@]}" -fsyntax-only "$file" || status=1
  done
  clang-tidy --quiet "$file" -- -fopenmp "${flags[@]}" 2>/dev/null || status=1
done

# A header is checked only through the files that include it.
for header in $(git ls-files --cached --others --exclude-standard '*.h'); do
  grep -qwF "$header" "$scratch/reached" || { echo "No C file includes $header" && status=1; }
done
exit $status
