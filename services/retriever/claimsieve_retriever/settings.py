from pydantic import SecretStr

from claimsieve.settings import Settings


class RetrieverSettings(Settings):
    embedder: str = "claims"
    """A recipe's name or folder."""
    database_url: SecretStr = SecretStr("")
    """A PostgreSQL database for the banks. By default they are in an SQLite file in `home`."""
