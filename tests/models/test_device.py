from pathlib import Path

import pytest

from claimsieve import Client, Verdict
from claimsieve.errors import FailedPreconditionError
from claimsieve.models.device import choose_target, cuda_problem
from claimsieve.settings import Device, Precision, Settings
from support.processes import Cli
from support.samples import REFUTING, SPREADING

without_gpu = pytest.mark.skipif(not cuda_problem(), reason="CUDA works")
with_gpu = pytest.mark.skipif(bool(cuda_problem()), reason="needs a GPU")


@without_gpu
@pytest.mark.parametrize("service", ["retriever", "stance"])
def test_a_service_refuses_to_start_without_the_cuda_it_was_asked_for(cli: Cli, service: str) -> None:
    outcome = cli("serve", service, "--port", 0, "--device", "cuda", status=2)
    assert f"CUDA was asked for but cannot be used: {cuda_problem()[:20]}" in outcome.stderr


@without_gpu
def test_with_no_gpu_the_choice_is_the_cpu_in_8_bits() -> None:
    target = choose_target(Settings(device=Device.AUTO))
    assert (target.device, target.precision) == (Device.CPU, Precision.INT8)


@with_gpu
def test_a_working_gpu_is_chosen_and_runs_in_fp16(tmp_path: Path) -> None:
    with Cli(tmp_path).serving("--device", "auto") as server, Client(server.address) as client:
        running = {(model.device, model.precision) for model in client.info().models if model.default}
        verdicts = [client.classify(post).verdict for post in (SPREADING, REFUTING)]
    assert running == {("cuda", "fp16")}
    assert verdicts == [Verdict.SPREADS, Verdict.REFUTES]


def test_a_precision_that_the_device_lacks_is_refused() -> None:
    with pytest.raises(FailedPreconditionError, match="not fp16"):
        choose_target(Settings(device=Device.CPU, precision=Precision.FP16))
