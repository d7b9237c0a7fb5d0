# R CMD check on the newest R from conda-forge. It needs micromamba. Set NEWEST_R to a folder to
# keep the environment between runs.
source .ci/common.sh
prefix=${NEWEST_R:-$scratch/environment}

if [ -z "${inside_newest_r:-}" ]; then
  if [ ! -x "$prefix/bin/R" ]; then
    conda=(--override-channels -c conda-forge)
    version=$(micromamba search "${conda[@]}" r-base | awk '$1 == "Version" { print $2; exit }')
    quietly micromamba create -y -p "$prefix" "${conda[@]}" "r-base=$version" \
      expat libuv udunits2 zlib
  fi
  inside_newest_r=true exec micromamba run -p "$prefix" bash "$0"
fi

unset R_LIBS
R --version | sed -n 1p

# conda-forge's R packages lag behind its R, so they are built here, for speed without optimisation.
printf '%s += -O0 -g0\n' CFLAGS CXXFLAGS CXX11FLAGS CXX14FLAGS CXX17FLAGS CXX20FLAGS >"$scratch/Makevars"
R_MAKEVARS_USER="$scratch/Makevars" quietly Rscript -e 'source("tools/dependencies.R")
  install_missing(declared_packages(c("Depends", "Imports", "Suggests")))'
build_tarball
# The flag is one of conda's own.
export _R_CHECK_COMPILATION_FLAGS_KNOWN_=-march=nocona
check_tarball
