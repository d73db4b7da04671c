"""Puts sentiment to a pair model as a stance to a friendly statement, for training and serving alike."""

from claimsieve.types import Pair, Sentiment, Stance

DEFAULT_MODEL = "sentiment"

AS_STANCES = {
    Sentiment.POSITIVE: Stance.AGREE,
    Sentiment.NEUTRAL: Stance.DISCUSS,
    Sentiment.NEGATIVE: Stance.DISAGREE,
}


def question(text: str, target: str = "") -> Pair:
    """Without a target, it asks about the post as a whole."""
    target = target.strip()
    return Pair(text, f"The author likes {target}." if target else "The overall sentiment is positive.")
