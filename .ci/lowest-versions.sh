#!/usr/bin/env bash
# Install the wheel in the new folder $1, beside the oldest libraries that it allows. Then run the
# studies as its user would, and a quick part of the tests.
set -euo pipefail
folder=$(realpath -m -- "$1")
cd "$(dirname "$0")/.."

uv build --quiet --out-dir "$folder/dist"
uv venv --quiet --python 3.11 "$folder/venv"
. "$folder/venv/bin/activate"
wheels=("$folder"/dist/*.whl)
# Only what the command line names counts as a direct requirement, so it names the project's too.
uv pip install --quiet --resolution lowest-direct --requirements pyproject.toml \
    --extra cluster --extra arviz pytest-xdist\>=3.8 pytest\>=8.3 hypothesis\>=6.100
uv pip install --quiet --no-deps "${wheels[0]}"

affinet init "$folder/study"
(cd "$folder/study" && snakemake --cores 2 --quiet all --config replicates=2)
ls "$folder"/study/results/{manet_covariates,multilevel_epsilon,multilevel_delta}/figures/*.pdf

pytest --quiet --numprocesses 2 tests/test_{compilation,fit_contract,storage}.py tests/inputs \
    tests/workflow/test_reproducibility.py
