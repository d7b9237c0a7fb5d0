# man/ and NAMESPACE are what roxygen2 writes.
source .ci/common.sh
enter_copy
rm -f man/*.Rd
quietly Rscript -e 'options(warn = 2); roxygen2::roxygenise(load_code = "source")'
diff -ru "$checkout/man" man
diff -u "$checkout/NAMESPACE" NAMESPACE
