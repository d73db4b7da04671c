from pathlib import Path

import pytest

from claimsieve_retriever.bank.editor import BankEditor
from claimsieve_retriever.bank.store import BankStore


@pytest.fixture
def editor(tmp_path: Path) -> BankEditor:
    return BankEditor(BankStore(tmp_path))
