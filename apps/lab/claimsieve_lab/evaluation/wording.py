"""How an evaluation's keys and figures read to people, on a terminal and in the report alike."""

from claimsieve_lab.evaluation.bootstrap import RESAMPLES, Estimate
from claimsieve_lab.evaluation.result import Evaluation

# Keys that are not here read well enough with spaces for underscores.
_TITLES = {
    "macro_f1": "Macro F1",
    "macro_f1_four_class": "Macro F1, four classes",
    "macro_f1_three_class": "Macro F1, three classes",
    "f1_agree_disagree": "Mean F1 of agree and disagree",
    "mcc": "Matthews correlation",
    "fnc_weighted": "FNC-1 weighted score",
    "ece_top_label": "Calibration error, top label",
    "ece_agree": "Calibration error, P(agree)",
    "ece_score": "Calibration error of score",
    "mrr": "MRR",
    "hits": "All relevant claims",
    "hits_agree_only": "Agree pairs only",
    "agree_only": "Agree pairs only",
    "spreaders_caught": "Spreaders caught on the right claim",
    "spreaders_flagged": "Spreaders flagged on any claim",
    "everyday_matched_per_1000": "Everyday posts matched, per 1,000",
    "everyday_spreads_per_1000": "Everyday posts accused, per 1,000",
    "still_caught_disguised": "Still caught in disguise",
    "for_precision": "For the precision asked",
    "lookalikes": "Look-alike letters",
    "digits": "Digits for letters",
    "spaced": "Spaced letters",
    "styled": "Styled Unicode",
    "invisible": "Invisible characters",
    "emoji": "Emoji for words",
    "not_found": "Right claim not in the first ten",
    "not_first": "Right claim not first",
    "wrong_claim": "Spreaders flagged on another claim",
    "everyday_accused": "Everyday posts accused",
    "lost_to_disguise": "Spreaders lost in disguise",
}
# Papers give these as fractions, and the rest as percentages.
_FRACTIONS = ("mcc", "ece_", "mrr", "map_")


def title(key: str) -> str:
    measure, at, cut = key.partition("_at_")
    if at:
        return f"{'MAP' if measure == 'map' else measure.capitalize()}@{cut}"
    return _TITLES.get(key) or key.replace("_", " ").capitalize()


def number(key: str, value: float | None, unit: str = "%") -> str:
    if value is None:
        return "n/a"
    if key.startswith(_FRACTIONS):
        return f"{value:.3f}"
    if key.endswith("_per_1000"):
        return f"{value:.1f}"
    # FNC-1's results are published to two decimals.
    return f"{100 * value:.{2 if key == 'fnc_weighted' else 1}f}{unit}"


def interval(key: str, estimate: Estimate) -> str:
    if estimate.value is None:
        return ""
    return f"{number(key, estimate.low, '')} to {number(key, estimate.high, '')}"


def tally(estimate: Estimate) -> str:
    return "" if estimate.of is None else f"{estimate.count:,} of {estimate.of:,}"


def counts(found: Evaluation) -> str:
    return ", ".join(f"{key.replace('_', ' ')} {count:,}" for key, count in found.counts.items() if count)


def method(found: Evaluation) -> str:
    return f"95% intervals from {RESAMPLES:,} bootstrap resamples, drawn by {found.resampled_by}."


def provenance(found: Evaluation) -> dict[str, str]:
    """All that it takes to repeat the run."""
    rows = {f"{name} model": version for name, version in found.models.items()}
    if bank := found.bank:
        rows["bank"] = f"{bank.name}, revision {bank.revision}, {bank.size:,} entries"
    return rows | {key.replace("_", " "): str(value) for key, value in found.settings.items()}
