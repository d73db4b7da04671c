"""The settings that every server has. Each has a CLAIMSIEVE_* environment twin."""

from typing import Annotated, Literal

from pydantic import Field, FilePath, NonNegativeFloat
from pydantic_settings import BaseSettings

from claimsieve.settings import FROM_ENVIRONMENT

Port = Annotated[int, Field(ge=0, le=65535)]


class ServerSettings(BaseSettings):
    model_config = FROM_ENVIRONMENT

    tls_cert: FilePath | None = None
    tls_key: FilePath | None = None
    tls_client_ca: FilePath | None = None
    """Callers must present a certificate that this authority signed."""
    health_port: Port | None = None
    """Plaintext gRPC health checks alone, for probes that cannot authenticate."""
    metrics_port: Port | None = None
    drain_seconds: NonNegativeFloat = 0.5
    """How long it goes on taking calls after it has reported that it is stopping."""
    grace_seconds: NonNegativeFloat = 20
    """How long the calls in progress then have to finish."""
    connection_seconds: float = Field(60, ge=1, le=2_000_000)
    """The age at which a client is asked to connect again, and so finds new replicas."""
    log_format: Literal["text", "json"] = "text"
    log_error_messages: bool = False
    """Whether the log has the messages of unexpected errors, which may quote posts."""
