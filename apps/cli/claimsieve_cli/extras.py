"""Guards the commands that need the `train` extra."""

from importlib.util import find_spec

from claimsieve.errors import FailedPreconditionError


def require_training() -> None:
    if not all(map(find_spec, ("torch", "transformers", "peft", "sentence_transformers", "sklearn"))):
        raise FailedPreconditionError(
            "this needs the `train` extra: run `pip install '.[train]'` in claimsieve's checkout"
        )
    import torch

    from claimsieve.settings import Settings
    from claimsieve_runtime.wiring import settings

    torch.set_num_threads(settings(Settings).threads)
