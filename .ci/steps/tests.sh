# The README's test command.
source .ci/common.sh
enter_copy
command=$(readme_command 2)
bash -c "$command"
