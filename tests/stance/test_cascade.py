import pytest

from claimsieve.models.prepare import load
from claimsieve.settings import Settings
from claimsieve.types import Pair
from claimsieve_stance.cascade import Cascade
from claimsieve_stance.classifier import Classifier
from support.samples import AUTISM, OFF_TOPIC, REFUTING, SPREADING

PAIRS = [Pair(post, AUTISM.claim) for post in (SPREADING, OFF_TOPIC, REFUTING)]


@pytest.fixture
def stages(load_model):
    model = load_model("post")
    return Classifier(model), Classifier(load(model.recipe.screen, Settings()))


async def test_the_screen_answers_only_for_what_is_plainly_unrelated(stages):
    large, small = [await stage.score(PAIRS) for stage in stages]
    assert await Cascade(stages[0].model.recipe, *stages, cache_size=0).score(PAIRS, screened=True) == [
        large[0],
        small[1],
        large[2],
    ]


async def test_a_screened_answer_is_not_given_to_a_caller_who_wants_none(stages):
    cascade = Cascade(stages[0].model.recipe, *stages, cache_size=10)
    await cascade.score(PAIRS, screened=True)
    assert await cascade.score(PAIRS, screened=False) == await stages[0].score(PAIRS)
