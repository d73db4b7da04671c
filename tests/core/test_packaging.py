import email
import subprocess
import sys
import zipfile
from importlib.util import find_spec
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from claimsieve.models.recipe import BUILT_IN
from claimsieve_retriever.bank.database import MIGRATIONS
from support.processes import PATIENCE, ROOT, Cli, modules_after
from support.samples import SPREADING


@pytest.fixture(scope="module")
def wheel(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """The built wheel, unpacked."""
    folder = tmp_path_factory.mktemp("wheel")
    # An isolated build has to download its back end.
    isolation = ["--no-isolation"] if find_spec("hatchling") else []
    command = [sys.executable, "-m", "build", "--wheel", *isolation, "--outdir", folder, ROOT]
    subprocess.run(command, check=True, timeout=PATIENCE)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as archive:
        archive.extractall(folder / "unpacked")
    return folder / "unpacked"


def files_in(folder: Path) -> set[Path]:
    found = (path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(folder) for path in found}


def plain_install(wheel: Path, platform: str, machine: str) -> set[str]:
    metadata = email.message_from_bytes(next(wheel.glob("*.dist-info/METADATA")).read_bytes())
    environment = {"sys_platform": platform, "platform_machine": machine, "extra": ""}
    needs = map(Requirement, metadata.get_all("Requires-Dist"))
    return {need.name for need in needs if not need.marker or need.marker.evaluate(environment)}


def test_the_wheel_holds_every_recipe(wheel: Path) -> None:
    assert files_in(wheel / "claimsieve/models/recipes") == files_in(BUILT_IN)


def test_the_wheel_holds_every_migration(wheel: Path) -> None:
    assert files_in(wheel / "claimsieve_retriever/bank/migrations") == files_in(MIGRATIONS)


def test_the_wheel_alone_classifies_against_the_starter_bank(wheel: Path, cli: Cli) -> None:
    from_wheel = cli.with_variables(PYTHONPATH=wheel)
    assert all(Path(line["folder"]).is_relative_to(wheel) for line in from_wheel("models", "list").lines)
    [line] = from_wheel("classify", SPREADING).lines
    assert (line["verdict"], line["bank"]["starter"]) == ("spreads", True)


def test_a_plain_install_asks_for_no_training_library(wheel: Path) -> None:
    training = {"torch", "transformers", "sentence-transformers", "peft"}
    assert not plain_install(wheel, "linux", "x86_64") & training


@pytest.mark.parametrize(
    ("platform", "machine"),
    [("linux", "x86_64"), ("linux", "aarch64"), ("darwin", "arm64"), ("win32", "AMD64"), ("win32", "ARM64")],
)
def test_each_platform_gets_exactly_one_onnx_runtime(wheel: Path, platform: str, machine: str) -> None:
    assert len(plain_install(wheel, platform, machine) & {"onnxruntime", "onnxruntime-gpu"}) == 1


def test_preparing_and_classifying_import_no_pytorch() -> None:
    loaded = modules_after(
        "import claimsieve.models.build\n"
        "from claimsieve_cli.main import app\n"
        f"app(['classify', {SPREADING!r}], standalone_mode=False)"
    )
    assert "onnxruntime" in loaded
    assert not loaded & {"torch", "transformers", "sklearn"}
