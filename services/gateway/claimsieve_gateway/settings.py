from pydantic_settings import BaseSettings, SettingsConfigDict


class GatewaySettings(BaseSettings):
    """For a gateway that runs apart from the other two services."""

    model_config = SettingsConfigDict(env_prefix="CLAIMSIEVE_", env_ignore_empty=True, frozen=True)

    retriever_address: str = "127.0.0.1:50052"
    stance_address: str = "127.0.0.1:50053"
