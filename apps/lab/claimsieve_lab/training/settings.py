"""What a training run can be told, through a TOML file or flags."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt, ValidationError

from claimsieve.errors import InvalidArgumentError
from claimsieve.models.recipe import Calibration, Language
from claimsieve.types import OperatingPoint, Stance


class TrainSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    base: str
    """A recipe to go on from, a hub name or a folder."""
    epochs: PositiveInt = 3
    learning_rate: PositiveFloat = 3e-4
    batch_size: PositiveInt = 32
    rank: PositiveInt = 16
    """Of a new adapter. A recipe's adapter keeps its own."""
    frozen_layers: int = Field(0, ge=0)
    """How many of the lowest layers are left as they are. Half of them saves a quarter of the time."""
    dropout: bool = True
    """A single epoch does not need it, and on a CPU it takes a good part of the time."""
    seed: int = 0
    max_tokens: int | None = Field(None, ge=16)
    max_chars: int | None = Field(None, ge=100)
    normalises: bool | None = None
    """Whether a classifier ignores letter case and quotation marks around a text. By default as its base."""
    languages: tuple[Language, ...] | None = Field(None, min_length=1)
    """Those that the model reads. By default as its base recipe, or English for a published model."""
    keep: dict[Stance, float] = {}
    """The share of a class that each epoch draws, for files where one class swamps the rest."""
    teacher_weight: float = Field(0.5, ge=0, le=1)
    """The teachers' share of a labelled pair's target."""
    extra_bias: dict[Stance, float] = {}
    """Added to the calibration's logits, where the validation pairs have too few or too many of a class."""
    thresholds: dict[OperatingPoint, float] = {}
    settles_from: float = Field(Calibration().settles_from, gt=0.5, le=1)

    @classmethod
    def from_file(
        cls,
        path: Path | None,
        default_base: str,
        defaults: Mapping[str, Any] = MappingProxyType({}),
        **flags: Any,
    ) -> Self:
        try:
            stored = tomllib.loads(path.read_text(encoding="utf-8-sig")) if path else {}
            return cls(
                **{"base": default_base, **defaults}
                | stored
                | {name: value for name, value in flags.items() if value is not None}
            )
        except ValidationError as error:
            problem = error.errors()[0]
            raise InvalidArgumentError(problem["msg"], ".".join(map(str, problem["loc"]))) from None
        except ValueError as error:
            raise InvalidArgumentError(str(error), str(path)) from None
