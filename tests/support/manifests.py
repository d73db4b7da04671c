"""Runs the manifests' containers as local processes, each with its own command, arguments and environment.

A pod gets a loopback address of its own, so its ports stay as they are. Only what a cluster would supply is
replaced: mounts become folders, 0.0.0.0 becomes that address, and a Service's name its pods' addresses.
"""

import base64
import json
import os
import random
import re
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import grpc
import yaml
from grpc_health.v1 import health_pb2, health_pb2_grpc

from claimsieve import Credentials
from claimsieve.settings import Settings
from support.processes import PATIENCE, ROOT
from support.programs import program

K8S = ROOT / "deploy/k8s"
SERVICES = ("stance", "retriever", "gateway")


def rendered(*folders: Path) -> dict[tuple[str, str], dict[str, Any]]:
    texts = (subprocess.check_output([program("kubectl"), "kustomize", folder]) for folder in folders)
    return {
        (item["kind"], item["metadata"]["name"]): item for text in texts for item in yaml.safe_load_all(text)
    }


def make_secrets(folder: Path) -> Path:
    subprocess.run([ROOT / "deploy/make-secrets.sh", folder], check=True, capture_output=True)
    return folder


@dataclass
class Pod:
    fleet: "Fleet"
    spec: Mapping[str, Any]
    ip: str
    folder: Path
    process: subprocess.Popen[bytes] | None = None

    @property
    def log(self) -> list[dict[str, Any]]:
        return [json.loads(line) for line in (self.folder / "log").read_text().splitlines()]

    def port(self, name: str) -> str:
        ports = self.spec["containers"][0]["ports"]
        return f"{self.ip}:{next(port['containerPort'] for port in ports if port['name'] == name)}"

    def initialise(self) -> None:
        for container in self.spec.get("initContainers", ()):
            self.run(container)

    def run(self, container: Mapping[str, Any], **overrides: str) -> str:
        command, variables = self._process_of(container, overrides)
        done = subprocess.run(command, env=variables, capture_output=True, text=True, timeout=PATIENCE)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def start(self) -> None:
        command, variables = self._process_of(self.spec["containers"][0], {})
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(command, env=variables, stdin=subprocess.DEVNULL, stderr=log)

    def probe(self, kind: str) -> bool:
        probe = self.spec["containers"][0][kind]["grpc"]
        with grpc.insecure_channel(f"{self.ip}:{probe['port']}") as channel:
            request = health_pb2.HealthCheckRequest(service=probe.get("service", ""))
            try:
                status = health_pb2_grpc.HealthStub(channel).Check(request, timeout=5).status
            except grpc.RpcError:
                return False
        return status == health_pb2.HealthCheckResponse.SERVING

    def await_probe(self, kind: str = "readinessProbe") -> None:
        give_up = time.monotonic() + PATIENCE
        while not self.probe(kind):
            assert self.process.poll() is None, (self.folder / "log").read_text()
            assert time.monotonic() < give_up
            time.sleep(0.1)

    def stop(self) -> None:
        self.process.terminate()
        assert self.process.wait(self.spec["terminationGracePeriodSeconds"]) == 0

    def kill(self) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()

    def _process_of(
        self, container: Mapping[str, Any], overrides: Mapping[str, str]
    ) -> tuple[list[str], dict[str, str]]:
        fleet, own = self.fleet, {}
        for source in container.get("envFrom", ()):
            own |= fleet.data("ConfigMap", source["configMapRef"]["name"])
        for variable in container.get("env", ()):
            source = variable.get("valueFrom", {})
            if secret := source.get("secretKeyRef"):
                own[variable["name"]] = fleet.data("Secret", secret["name"])[secret["key"]]
            elif source:
                kind, resource = source["resourceFieldRef"]["resource"].split(".")
                own[variable["name"]] = str(container["resources"][kind][resource])
            else:
                own[variable["name"]] = variable["value"]
        own |= overrides
        mounts = {mount["mountPath"]: self._volume(mount["name"]) for mount in container["volumeMounts"]}

        def local(value: str) -> str:
            value = re.sub(r"\$\((\w+)\)", lambda name: own[name[1]], value)
            if value.startswith("/"):
                # Everything else is read-only, so a path outside the mounts is a mistake.
                mount = max((path for path in mounts if Path(value).is_relative_to(path)), key=len)
                return str(mounts[mount] / Path(value).relative_to(mount))
            return self.ip if value == "0.0.0.0" else fleet.resolve(value)

        variables = {name: local(value) for name, value in own.items()}
        if "CLAIMSIEVE_DATABASE_URL" in variables:
            variables["CLAIMSIEVE_DATABASE_URL"] = fleet.database_url
        if "CLAIMSIEVE_TLS_CA" in variables:
            inner = "CLAIMSIEVE_CLIENT_CERT" in variables
            variables["CLAIMSIEVE_TLS_SERVER_NAME"] = (
                "claimsieve-stance" if inner else "claimsieve-gateway-pods"
            )
        # Models are neither fetched nor prepared again for each pod.
        variables.pop("HF_HOME", None)
        variables |= {"CLAIMSIEVE_MODEL_CACHE": str(Settings().model_cache), "TMPDIR": str(mounts["/tmp"])}
        outer = {name: value for name, value in os.environ.items() if not name.startswith("CLAIMSIEVE_")}
        program, *arguments = *container["command"], *container["args"]
        return [
            str(Path(sys.executable).with_name(program)),
            *map(local, arguments),
        ], outer | variables | fleet.variables

    def _volume(self, name: str) -> Path:
        folder = self.folder / name
        if not folder.exists():
            folder.mkdir(parents=True)
            [volume] = [volume for volume in self.spec["volumes"] if volume["name"] == name]
            files = self.fleet.data("Secret", volume["secret"]["secretName"]) if "secret" in volume else {}
            files |= (
                self.fleet.data("ConfigMap", volume["configMap"]["name"]) if "configMap" in volume else {}
            )
            for file, text in files.items():
                (folder / file).write_text(text)
        return folder


@dataclass
class Fleet:
    folder: Path
    database_url: str
    variables: dict[str, str]
    pods: dict[str, list[Pod]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.secrets = make_secrets(self.folder / "secrets")
        self.objects = rendered(K8S / "overlays/cpu", K8S / "load-test", self.secrets)
        self._network = f"127.{random.SystemRandom().randrange(1, 255)}.{os.getpid() % 256}"

    @property
    def all(self) -> list[Pod]:
        return [pod for service in SERVICES for pod in self.pods[f"claimsieve-{service}"]]

    @property
    def address(self) -> str:
        return self.resolve("claimsieve-gateway-pods:50051")

    def of(self, service: str) -> list[Pod]:
        return self.pods[f"claimsieve-{service}"]

    def credentials(self, token: str | None = None) -> Credentials:
        token = (self.secrets / "admin.token").read_text() if token is None else token
        return Credentials(token=token, ca=self.secrets / "public-ca.crt", server_name="claimsieve-gateway")

    def add(self, kind: str, name: str) -> Pod:
        ip = f"{self._network}.{1 + sum(map(len, self.pods.values()))}"
        pod = Pod(self, self.objects[kind, name]["spec"]["template"]["spec"], ip, self.folder / ip)
        self.pods.setdefault(name, []).append(pod)
        return pod

    def data(self, kind: str, name: str) -> dict[str, str]:
        data = self.objects[kind, name]["data"]
        return {
            key: base64.b64decode(text).decode() if kind == "Secret" else text for key, text in data.items()
        }

    def resolve(self, value: str) -> str:
        name, _, port = value.rpartition(":")
        if (service := self.objects.get(("Service", name))) is None:
            return value
        assert int(port) in [item["port"] for item in service["spec"]["ports"]]
        return ",".join(
            f"{pod.ip}:{port}" for pod in self.pods[service["spec"]["selector"]["app.kubernetes.io/name"]]
        )


@contextmanager
def running_fleet(folder: Path, database_url: str, **variables: str) -> Iterator[Fleet]:
    """The cpu overlay, with as many replicas as its autoscalers start with."""
    fleet = Fleet(folder, database_url, variables)
    with ExitStack() as stack:
        for name in (f"claimsieve-{service}" for service in SERVICES):
            for _ in range(fleet.objects["HorizontalPodAutoscaler", name]["spec"]["minReplicas"]):
                pod = fleet.add("Deployment", name)
                stack.callback(pod.kill)
                pod.initialise()
                pod.start()
        for pod in fleet.all:
            pod.await_probe()
        yield fleet
