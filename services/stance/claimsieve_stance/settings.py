from claimsieve.settings import Settings


class StanceSettings(Settings):
    stance_model: str = "post"
    """The default classifier: a recipe's name or folder."""
    screen: bool = True
    """Whether Classify lets a model's screen settle the plainly unrelated pairs."""
