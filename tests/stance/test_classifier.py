import asyncio
from collections.abc import Callable

import numpy as np
import pytest

from claimsieve.models.inputs import Tokens
from claimsieve.models.runtime import Floats, Model
from claimsieve.stances import as_probabilities, most_probable
from claimsieve.types import Pair, Stance
from claimsieve_stance.classifier import Classifier
from claimsieve_stance.settings import StanceSettings
from support.samples import AUTISM, OFF_TOPIC, PARAGRAPHS, REFUTING, SPREADING

PAIRS = [Pair(post, AUTISM.claim) for post in (SPREADING, REFUTING, OFF_TOPIC, " ".join(PARAGRAPHS))]


@pytest.fixture
def classifier(load_model: Callable[..., Model]) -> Classifier:
    """The default one, whichever that is."""
    return Classifier(load_model(StanceSettings().stance_model))


async def test_nli_gives_the_published_models_answers(load_model: Callable[..., Model]) -> None:
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    model = load_model("nli")
    source = model.recipe.manifest.base.source
    tokenizer = AutoTokenizer.from_pretrained(source)
    published = AutoModelForSequenceClassification.from_pretrained(source, dtype="float32")
    for pair, score in zip(PAIRS, await Classifier(model).score(PAIRS), strict=True):
        logits = published(**tokenizer(pair.post, pair.claim, return_tensors="pt")).logits[0]
        expected = {published.config.id2label[n]: value for n, value in enumerate(logits.softmax(0).tolist())}
        assert score.probabilities == pytest.approx(expected, abs=0.15)


async def test_a_pairs_answer_does_not_depend_on_its_batch_mates(classifier: Classifier) -> None:
    # Neighbouring lengths share a batch, and doubtful pairs move most.
    pairs = [Pair("Some say that vaccines may" + " well" * n + " do harm.", AUTISM.claim) for n in range(12)]
    alone = [score for pair in pairs + PAIRS for score in await classifier.score([pair])]
    for together, single in zip(await classifier.score(pairs + PAIRS), alone, strict=True):
        assert together.probabilities == pytest.approx(single.probabilities, abs=1e-5)


async def test_calls_from_many_clients_share_a_forward_pass(
    classifier: Classifier, monkeypatch: pytest.MonkeyPatch
) -> None:
    sizes, run = [], classifier.model.run

    def counted(batch: list[Tokens], width: int) -> Floats:
        sizes.append(len(batch))
        return run(batch, width)

    monkeypatch.setattr(classifier.model, "run", counted)
    await asyncio.gather(*(classifier.score(PAIRS[:1]) for _ in range(4)))
    assert sizes == [4]


async def test_probabilities_sum_to_one(classifier: Classifier) -> None:
    totals = [sum(score.probabilities.values()) for score in await classifier.score(PAIRS)]
    np.testing.assert_allclose(totals, 1, atol=1e-4)


async def test_an_overlong_post_is_marked_and_keeps_the_part_on_the_claim(classifier: Classifier) -> None:
    article = Pair(" ".join([*PARAGRAPHS * 20, REFUTING]), AUTISM.claim)
    short, long = await classifier.score([PAIRS[1], article])
    assert (short.shortened, long.shortened) == (False, True)
    assert most_probable(as_probabilities(long.probabilities)) is Stance.DISAGREE


def test_a_special_token_in_a_post_is_only_text(classifier: Classifier) -> None:
    [plain, marked] = classifier.model.encode([("one two", "three"), ("one [SEP] two", "three")])
    assert marked.ids.count(plain.ids[-1]) == plain.ids.count(plain.ids[-1])
