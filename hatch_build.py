"""Puts compiled kernels into the wheel, so that the first call after an install does not wait for them."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class KernelsHook(BuildHookInterface):
    """An editable install gets none, since its sources are meant to change. `make install` adds them to that."""

    def initialize(self, version: str, build_data: dict) -> None:
        self._scratch = tempfile.TemporaryDirectory()
        if version == "editable":
            return
        folder = Path(self._scratch.name, "kernels")
        # pip hands over its isolated environment through PYTHONPATH.
        paths = os.pathsep.join(filter(None, [str(Path(self.root, "lib")), os.environ.get("PYTHONPATH")]))
        command = [sys.executable, "-m", "lexitag.building.precompiling", folder]
        if subprocess.run(command, env=os.environ | {"PYTHONPATH": paths}, check=False).returncode:
            self.app.display_warning(
                "This wheel has no compiled kernels, so lexitag will compile them when first used."
            )
        else:
            build_data["force_include"][str(folder)] = "lexitag/shipped_kernels"

    def finalize(self, version: str, build_data: dict, artifact_path: str) -> None:
        self._scratch.cleanup()
