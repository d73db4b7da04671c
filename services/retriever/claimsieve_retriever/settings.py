from claimsieve.settings import Settings


class RetrieverSettings(Settings):
    embedder: str = "minilm"
    """A recipe's name or folder."""
