# The tests on each instruction set of this processor but the fastest, which the other steps use.
source .ci/common.sh
install_with
sets=$(Rscript -e 'cat(.Call(mmdquant:::C_instruction_sets, NULL)[-1])')
for set in $sets; do
  echo "$set"
  test_installed "invisible(.Call(mmdquant:::C_instruction_sets, '$set'))"
done
