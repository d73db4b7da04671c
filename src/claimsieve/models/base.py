"""Fetches a base model's files from the hub or a folder."""

import hashlib
from pathlib import Path

from huggingface_hub import hf_hub_download

from claimsieve.errors import FailedPreconditionError


def base_file(source: str, revision: str | None, name: str) -> Path:
    if Path(source).is_dir():
        if not (Path(source) / name).is_file():
            raise FailedPreconditionError(f"{source} has no {name}")
        return Path(source) / name
    try:
        return Path(hf_hub_download(source, name, revision=revision))
    except Exception as error:
        raise FailedPreconditionError(
            f"could not fetch {name} of {source} from the Hugging Face hub ({str(error).splitlines()[0]}). "
            "To use a copy in a folder, run `claimsieve models prepare NAME --base FOLDER`"
        ) from None


def optional_base_file(source: str, name: str) -> Path | None:
    try:
        return base_file(source, None, name)
    except FailedPreconditionError:
        return None


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
