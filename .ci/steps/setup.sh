# Installs the tools of the default steps, and every R package that DESCRIPTION names.
source .ci/common.sh

programs=(
  git pandoc qpdf tidy texinfo texlive-latex-base texlive-latex-recommended
  texlive-fonts-recommended clang clang-format clang-tidy libomp-dev shellcheck
  gcc-aarch64-linux-gnu libc6-dev-arm64-cross gcc-mingw-w64-x86-64 qemu-user
)
r_packages='source("tools/dependencies.R")
  wanted <- c(declared_packages(c("Depends", "Imports", "Suggests")), "lintr", "roxygen2", "remotes")'

apt=(apt-get -qq -o Acquire::Retries=5 -o DPkg::Lock::Timeout=600)
"${apt[@]}" update
for package in $(Rscript -e "$r_packages" -e 'cat(tolower(missing_packages(wanted)))'); do
  if apt-cache show "r-cran-$package" 2>/dev/null | grep '^Filename' >/dev/null; then
    programs+=("r-cran-$package")
  fi
done
DEBIAN_FRONTEND=noninteractive "${apt[@]}" install -y --no-install-recommends --no-upgrade \
  "${programs[@]}" >/dev/null
Rscript -e "$r_packages" -e 'install_missing(wanted)'
