"""The recipe format: everything about a model except its base's weights. docs/models.md describes it."""

import hashlib
import logging
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError

from claimsieve.errors import FailedPreconditionError, NotFoundError
from claimsieve.types import MIXED, OperatingPoint

log = logging.getLogger(__name__)

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
GRAPH = "graph.onnx.gz"
ADAPTER = "adapter.safetensors"
REFERENCES = "references.json"
TOKENIZER = "tokenizer.json"
GATE = "gate.safetensors"
BRIDGE = "bridge.safetensors"
SCREEN = "screen"
ENCODER, PAIRS = "encoder", "pairs"
VOCABULARIES = "vocabularies.json"
CARD = "README.md"
BASE_WEIGHTS = "model.safetensors"

BUILT_IN = Path(__file__).parent / "recipes"

Kind = Literal["embedder", "classifier", "signal"]
Language = Annotated[str, StringConstraints(pattern=r"^[a-z]{2,3}$")]
"""A primary BCP 47 subtag, such as "pt"."""


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)


class Base(_Frozen):
    source: str
    """A hub name, or a folder."""
    revision: str | None = None
    sha256: str


class Calibration(_Frozen):
    temperature: float = 1.0
    bias: tuple[float, ...] = ()
    """Added to the logits after the temperature, one a label."""
    by_language: dict[Language, tuple[float, ...]] = {}
    """Added on top of `bias` for a post in that language, so that one set of thresholds suits them all."""
    thresholds: dict[OperatingPoint, float] = {
        OperatingPoint.PRECISE: 0.9,
        OperatingPoint.BALANCED: 0.5,
        OperatingPoint.SENSITIVE: 0.3,
    }
    settles_from: float = 0.95
    """As another model's screen: the probability of `unrelated` from which its word is final."""

    def apply(self, logits: NDArray[np.float32], languages: Sequence[str] = ()) -> NDArray[np.float32]:
        """`languages` gives the post's language for each row of `logits`."""
        calibrated = np.asarray(logits / self.temperature + np.array(self.bias or 0), np.float32)
        for row, language in enumerate(languages):
            if bias := self.by_language.get(language):
                calibrated[row] += bias
        return calibrated


class Blend(_Frozen):
    """Hybrid relevance: a logistic function of the retriever's measures."""

    order: dict[str, float]
    """The weights of the score that orders a shortlist."""
    level: dict[str, float]
    intercept: float
    """With `level`, gives the logit of an entry's relevance."""
    cutoff: float
    """The relevance that an entry needs to be judged for stance."""
    dense_floor: float
    """A post with no cosine this high is irrelevant, with no further look."""


class Member(_Frozen):
    """One of a signal's methods. Its weights are those of the adapter whose names begin with `method`."""

    method: str
    model: str = ""
    """The installed recipe that it runs on, if any."""
    weights_digest: str = ""
    """Of that recipe when the signal was trained."""
    calibration: Calibration = Calibration()


class Manifest(_Frozen):
    format_version: int = FORMAT_VERSION
    kind: Kind
    input: Literal["pair", "text"]
    base: Base | None = None
    max_tokens: int
    languages: tuple[Language, ...] = Field(("en",), min_length=1)
    """Those that the model reads."""
    pad_id: int = 0
    max_chars: int = 1_500
    """A classifier reads a longer post's opening and the sentences nearest the claim."""
    reads_context: bool = False
    reads_shared: bool = False
    """Whether it learnt to tell screenshots, transcripts and links from the author's own words."""
    normalises: bool = False
    """Whether it reads texts in lower case, with one kind of quotation mark and none around the whole."""
    labels: tuple[str, ...] = ()
    heads: int = 1
    """The labels are this many equal groups, each with probabilities of its own."""
    narratives: dict[str, str] = {}
    """A signal's, with their definitions. Each gets one of the labels."""
    members: tuple[Member, ...] = ()
    """A signal's."""
    combine: Literal["vote", "mean"] = "vote"
    """How several members come to one answer."""
    calibration: Calibration = Calibration()
    pooling: Literal["mean", "cls"] = "mean"
    blend: Blend | None = None

    def reads(self, languages: Iterable[str]) -> bool:
        return all(
            code in self.languages or (code == MIXED and len(self.languages) > 1) for code in languages
        )

    def write(self, folder: Path) -> None:
        used = {
            "embedder": {"pad_id", "pooling", "blend"},
            "classifier": {
                "pad_id",
                "max_chars",
                "reads_context",
                "reads_shared",
                "normalises",
                "labels",
                "heads",
                "calibration",
            },
            "signal": {"max_chars", "labels", "narratives", "members", "combine"},
        }[self.kind] | {"format_version", "kind", "input", "base", "max_tokens", "languages"}
        text = self.model_dump_json(indent=2, include=used, exclude_none=True)
        (folder / MANIFEST).write_text(text + "\n", encoding="utf-8")


@dataclass(frozen=True)
class Recipe:
    folder: Path
    manifest: Manifest

    @classmethod
    def from_folder(cls, folder: Path) -> Self:
        try:
            manifest = Manifest.model_validate_json((folder / MANIFEST).read_bytes())
        except (OSError, ValidationError) as error:
            raise FailedPreconditionError(f"{folder} is not a model recipe: {error}") from None
        if manifest.format_version > FORMAT_VERSION:
            raise FailedPreconditionError(
                f"{folder} is in recipe format {manifest.format_version}; upgrade claimsieve to use it"
            )
        return cls(folder.resolve(), manifest)

    @property
    def name(self) -> str:
        parent = self.folder.parent
        return f"{parent.name}/{self.folder.name}" if (parent / MANIFEST).exists() else self.folder.name

    @property
    def languages_message(self) -> str:
        return f"The model {self.name} reads only these languages: {', '.join(self.manifest.languages)}."

    @cached_property
    def screen(self) -> "Recipe | None":
        return self._inner(SCREEN)

    @cached_property
    def gate_file(self) -> Path | None:
        return self.folder / GATE if (self.folder / GATE).exists() else None

    @cached_property
    def gate_digest(self) -> str:
        return _digest(self.gate_file)

    @cached_property
    def bridge_file(self) -> Path | None:
        return self.folder / BRIDGE if (self.folder / BRIDGE).exists() else None

    @cached_property
    def networks(self) -> dict[str, "Recipe"]:
        """Those that a signal has trained, by method."""
        return {name: inner for name in (ENCODER, PAIRS) if (inner := self._inner(name))}

    def graphs(self, home: Path) -> list["Recipe"]:
        """The recipes that must be prepared for this one to run."""
        if self.manifest.kind != "signal":
            return [self, *filter(None, [self.screen])]
        named = [find(member.model, home) for member in self.manifest.members if member.model]
        return [*named, *self.networks.values()]

    def _inner(self, name: str) -> "Recipe | None":
        return Recipe.from_folder(self.folder / name) if (self.folder / name).is_dir() else None

    @cached_property
    def weights_digest(self) -> str:
        """Covers all that the prepared graph and its raw outputs depend on."""
        digest = hashlib.sha256(
            self.manifest.model_dump_json(include={"base", "max_tokens", "pooling"}).encode()
        )
        for name in (GRAPH, ADAPTER, TOKENIZER, VOCABULARIES):
            if (self.folder / name).exists():
                digest.update((self.folder / name).read_bytes())
        return digest.hexdigest()[:12]

    @cached_property
    def version(self) -> str:
        parts = (
            self.weights_digest,
            self.manifest.model_dump_json(),
            *(part.version for part in (self.screen, *self.networks.values()) if part),
            self.gate_digest,
            _digest(self.bridge_file),
        )
        return hashlib.sha256("".join(parts).encode()).hexdigest()[:12]

    @cached_property
    def label(self) -> str:
        return f"{self.name}@{self.version}"


def _digest(file: Path | None) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()[:12] if file else ""


@contextmanager
def drafted(folder: Path) -> Iterator[Path]:
    """An empty folder, which takes the place of `folder` once it is complete."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=folder.parent) as scratch:
        draft = Path(scratch) / "recipe"
        draft.mkdir()
        yield draft
        if folder.exists():
            folder.rename(Path(scratch) / "old")
        draft.rename(folder)


def user_recipes(home: Path) -> Path:
    return home / "recipes"


def installed(home: Path) -> dict[str, Path]:
    """Recipe folders by name. A user's recipe cannot take a built-in name."""
    manifests = [*user_recipes(home).glob(f"[!.]*/{MANIFEST}"), *BUILT_IN.glob(f"*/{MANIFEST}")]
    return dict(sorted({path.parent.name: path.parent for path in manifests}.items()))


def find(name_or_folder: str, home: Path, kind: Kind | None = None) -> Recipe:
    """For names that the operator gave. A name from a request must be looked up in `installed` alone."""
    folders = installed(home)
    folder = folders.get(name_or_folder, Path(name_or_folder))
    if not (folder / MANIFEST).is_file():
        raise NotFoundError(
            f"no model {name_or_folder!r}; name a recipe's folder or one of {', '.join(folders)}"
        )
    recipe = Recipe.from_folder(folder)
    if kind and recipe.manifest.kind != kind:
        raise FailedPreconditionError(f"model {recipe.name!r} is no {kind}")
    return recipe


def readable(home: Path, kind: Kind | None = None) -> dict[str, Recipe]:
    """The installed recipes. One that is broken is logged, and does not hide the others."""
    recipes = {}
    for name, folder in installed(home).items():
        try:
            recipes[name] = Recipe.from_folder(folder)
        except FailedPreconditionError as error:
            log.warning("%s", error)
    return {name: found for name, found in recipes.items() if kind in (None, found.manifest.kind)}
