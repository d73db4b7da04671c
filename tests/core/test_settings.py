from pathlib import Path

import pytest

from claimsieve.settings import Settings, cpu_quota


def test_threads_follow_a_containers_cpu_quota(tmp_path: Path) -> None:
    (tmp_path / "cpu.max").write_text("50000 100000\n")
    assert cpu_quota(tmp_path / "cpu.max") == 1


def test_an_unlimited_quota_is_the_same_as_none(tmp_path: Path) -> None:
    (tmp_path / "cpu.max").write_text("max 100000\n")
    assert cpu_quota(tmp_path / "cpu.max") == cpu_quota(tmp_path / "absent")


def test_prepared_models_are_kept_apart_from_the_users_data(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setenv("CLAIMSIEVE_HOME", str(tmp_path))
    settings = Settings()
    assert settings.home == tmp_path
    assert not settings.model_cache.is_relative_to(tmp_path)
