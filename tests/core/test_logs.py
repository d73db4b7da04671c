import json
import subprocess
import sys

import pytest

SCRIPT = """
import contextlib, sys
from claimsieve.telemetry import calls, logs
logs.configure(as_json=True, error_messages=sys.argv[1] == "True")
with contextlib.suppress(Exception), calls.answering("Classify", {"x-request-id": "r1"}):
    raise KeyError(sys.argv[2])
"""


@pytest.mark.parametrize("asked", [False, True])
def test_a_fault_is_logged_with_its_request_and_quotes_a_post_only_if_asked(asked: bool) -> None:
    log = subprocess.run(
        [sys.executable, "-c", SCRIPT, str(asked), "a private post"], capture_output=True, text=True
    ).stderr
    fault, call = map(json.loads, log.splitlines())
    assert (fault["request_id"], call["request_id"], call["code"]) == ("r1", "r1", "INTERNAL")
    assert "KeyError" in fault["error"]
    assert ("a private post" in log) is asked
