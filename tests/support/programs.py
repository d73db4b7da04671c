"""Finds the programs that `make tools` installs."""

import os
import shutil
from pathlib import Path

import pytest

from support.processes import ROOT


def program(name: str) -> str:
    """Without it the test is skipped, except in CI, where it fails."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    folders = [os.environ["PATH"], *debian, ROOT / ".tools/bin"]
    found = shutil.which(name, path=os.pathsep.join(map(str, folders)))
    if found is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed; see `make tools`")
    return found
