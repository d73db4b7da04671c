"""Prints a trial's findings, and ends it with a failure if any missed its target."""

from harness import show

_missed = []


def expect(name: str, value: object, met: bool) -> None:
    show(name, f"{value}{'' if met else '   MISSED'}")
    if not met:
        _missed.append(name)


def finish() -> None:
    raise SystemExit(f"missed: {'; '.join(_missed)}" if _missed else 0)
