"""The settings that every service which runs a model has. Each has a CLAIMSIEVE_* environment twin."""

import math
import os
from enum import StrEnum, auto
from pathlib import Path

import platformdirs
from pydantic import Field, NonNegativeInt, PositiveInt
from pydantic_settings import BaseSettings, SettingsConfigDict

FROM_ENVIRONMENT = SettingsConfigDict(env_prefix="CLAIMSIEVE_", env_ignore_empty=True, frozen=True)


class Device(StrEnum):
    AUTO = auto()
    CPU = auto()
    CUDA = auto()


class Precision(StrEnum):
    INT8 = auto()
    FP16 = auto()
    FP32 = auto()


def cpu_quota(cgroup: Path = Path("/sys/fs/cgroup/cpu.max")) -> int:
    """The cores that this process may use. ONNX Runtime would count the host's, even in a container."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quota, period = cgroup.read_text().split() if cgroup.exists() else ("max", "")
    return cores if quota == "max" else min(cores, math.ceil(int(quota) / int(period)))


class Settings(BaseSettings):
    model_config = FROM_ENVIRONMENT

    home: Path = Field(default_factory=lambda: platformdirs.user_data_path("claimsieve"))
    model_cache: Path = Field(default_factory=lambda: platformdirs.user_cache_path("claimsieve") / "models")
    device: Device = Device.AUTO
    precision: Precision | None = None
    """By default fp16 on a GPU and int8 on the CPU."""
    threads: PositiveInt = Field(default_factory=cpu_quota)
    cache_size: NonNegativeInt = 50_000
    """Answers kept for repeated posts, in the retriever and for each stance model."""
