from claimsieve.settings import Settings


class RetrieverSettings(Settings):
    embedder: str = "claims"
    """A recipe's name or folder."""
