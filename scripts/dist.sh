#!/usr/bin/env bash
# Fills dist/ with both wheels, and with all that spark-submit needs on a cluster without internet.
set -euo pipefail
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
rm -rf dist
# The kernels must be compiled with the numba that the environment below gets.
PIP_CONSTRAINT=$PWD/constraints.txt PIP_BUILD_CONSTRAINT=$PWD/constraints.txt .venv/bin/python -m build --wheel --outdir dist . >/dev/null
.venv/bin/python -m scripts.skinny dist >/dev/null
# The environment has no pyspark: the cluster has its own.
"${PYTHON:-python3}" -m venv --without-pip "$scratch/environment"
env -u PYTHONPATH .venv/bin/python -m pip --python "$scratch/environment/bin/python" install --quiet \
    --disable-pip-version-check -c constraints.txt "$(echo dist/lexitag_skinny-*.whl)[cluster]"
.venv/bin/python - "$scratch/environment" <<'PYTHON'
import shutil, sys
from pathlib import Path
from lexitag.spark_runtime.jars import PACKED_FOLDER, delta_package, local_jars

RELEASES = [("3.5", "2.12"), ("3.5", "2.13"), ("4.0", "2.13"), ("4.1", "2.13"), ("4.2", "2.13")]
for folder, releases in {Path(sys.argv[1], PACKED_FOLDER): RELEASES, Path("dist/jars"): RELEASES[-1:]}.items():
    folder.mkdir(parents=True)
    for release in releases:
        for jar in local_jars(delta_package(*release)):
            shutil.copy(jar, folder)
PYTHON
tar -C "$scratch/environment" -cf - . | gzip -1 >dist/environment.tar.gz
cp -r jobs conf dist/
cp scripts/submit.sh dist/submit
ls dist
