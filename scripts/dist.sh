#!/usr/bin/env bash
# Fills dist/ with all that spark-submit needs on a cluster without internet.
set -euo pipefail
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
rm -rf dist
.venv/bin/python -m build --wheel --outdir dist . >/dev/null
"${PYTHON:-python3}" -m venv "$scratch/environment"
"$scratch/environment/bin/pip" install --quiet --disable-pip-version-check -c constraints.txt dist/*.whl
rm -r "$scratch"/environment/lib/python*/site-packages/pyspark/jars # the cluster has its own
tar -C "$scratch/environment" -cf - . | gzip -1 >dist/environment.tar.gz
mkdir dist/jars
.venv/bin/python -c '
import shutil
from lexitag.workspace.jars import delta_jars
for jar in delta_jars():
    shutil.copy(jar, "dist/jars")
'
cp -r jobs conf dist/
ls dist
