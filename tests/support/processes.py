"""Runs the `claimsieve` command as a user would."""

import json
import os
import re
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[2]
COMMAND = (sys.executable, "-m", "claimsieve_cli")
# Only there to end a hang. It allows for a first run, which downloads and prepares models.
PATIENCE = 900


@dataclass(frozen=True)
class Outcome:
    status: int
    stdout: str
    stderr: str

    @property
    def lines(self) -> list[dict[str, Any]]:
        return [json.loads(line) for line in self.stdout.splitlines()]


@dataclass(frozen=True)
class Cli:
    home: Path
    variables: Mapping[str, object] = field(default_factory=dict)

    def with_variables(self, **variables: object) -> "Cli":
        return Cli(self.home, {**self.variables, **variables})

    def start(self, *arguments: object, **streams: Any) -> subprocess.Popen[str]:
        variables = {"CLAIMSIEVE_HOME": self.home, **self.variables}
        return subprocess.Popen(
            [*COMMAND, *map(str, arguments)],
            env=os.environ | {name: str(value) for name, value in variables.items()},
            encoding="utf-8",
            **dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | streams,
        )

    def __call__(self, *arguments: object, stdin: str = "", status: int = 0) -> Outcome:
        """Fails the test unless the command exits with `status`."""
        with ending(self.start(*arguments)) as process:
            stdout, stderr = process.communicate(stdin, PATIENCE)
        assert process.returncode == status, stderr
        assert "Traceback" not in stderr, stderr
        return Outcome(process.returncode, stdout, stderr)

    @contextmanager
    def serving(self, *arguments: object, port: int = 0, command: str = "serve") -> Iterator["Served"]:
        address: Future[str] = Future()
        log: list[str] = []
        process = self.start(command, *arguments, "--port", port)

        def listen() -> None:
            for line in process.stderr:
                log.append(line)
                if announced := re.match(r"Serving .* on (\S+)", line):
                    address.set_result(announced[1])
            if not address.done():
                address.set_exception(AssertionError(f"the server did not start:\n{''.join(log)}"))

        listener = threading.Thread(target=listen, daemon=True)
        with ending(process):
            listener.start()
            try:
                yield Served(address.result(PATIENCE), process, self.home, log)
            finally:
                process.kill()
                listener.join(PATIENCE)


@dataclass(frozen=True)
class Served:
    address: str
    process: subprocess.Popen[str]
    home: Path
    log: list[str]


@dataclass(frozen=True)
class Cluster:
    gateway: Served
    retriever: Served
    stance: Served


@contextmanager
def ending(process: subprocess.Popen[str]) -> Iterator[subprocess.Popen[str]]:
    with process:
        try:
            yield process
        finally:
            process.kill()


def free_port() -> int:
    """For a server that cannot choose its own, or that must come back on the same one."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def modules_after(code: str) -> set[str]:
    """The top-level packages that a fresh interpreter has loaded once it has run `code`."""
    script = f"{code}\nimport sys\nprint(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=PATIENCE)
    assert done.returncode == 0, done.stderr
    return {name.partition(".")[0] for name in done.stdout.splitlines()[-1].split()}
