# Sourced by every step. A step starts in the checkout, and writes only under $scratch.
set -euo pipefail
checkout=$PWD
: "${scratch:?Run this step through .ci/run}"
export LANG=C.UTF-8 TZ=UTC OPENBLAS_NUM_THREADS=1

# Moves to a copy of the files that git tracks or would track.
enter_copy() {
  mkdir "$scratch/mmdquant"
  git ls-files -z --cached --others --exclude-standard |
    tar --null --ignore-failed-read -T - -c | tar -x -C "$scratch/mmdquant"
  cd "$scratch/mmdquant"
}

# Prints line $1 of the README's first shell block, comments apart.
readme_command() {
  sed -n '/^```sh$/,/^```$/{/^```$/q;/^```/d;/^#/d;/^$/d;p}' README.md | sed -n "$1p" | grep .
}
