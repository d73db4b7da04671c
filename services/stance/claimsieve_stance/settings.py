from claimsieve.settings import Settings


class StanceSettings(Settings):
    stance_model: str = "nli"
    """The default classifier: a recipe's name or folder."""
