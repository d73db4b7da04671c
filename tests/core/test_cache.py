from claimsieve.cache import AnswerCache


class Counted:
    def __init__(self):
        self.asked = []

    async def __call__(self, questions):
        self.asked += questions
        return [question.upper() for question in questions]


async def test_a_repeat_is_computed_once():
    cache, compute = AnswerCache(10), Counted()
    assert await cache.answer(["a", "b", "a"], 1, compute) == ["A", "B", "A"]
    assert await cache.answer(["c", "b"], 1, compute) == ["C", "B"]
    assert compute.asked == ["a", "b", "c"]


async def test_another_scope_has_its_own_answers():
    cache, compute = AnswerCache(10), Counted()
    for revision in (1, 2):
        await cache.answer(["a"], revision, compute)
    assert compute.asked == ["a", "a"]


async def test_the_answer_longest_unused_is_dropped():
    cache, compute = AnswerCache(2), Counted()
    for question in "abacab":
        await cache.answer([question], 1, compute)
    assert compute.asked == ["a", "b", "c", "b"]


async def test_a_call_larger_than_the_cache_is_answered_whole():
    assert await AnswerCache(1).answer(list("abc"), 1, Counted()) == list("ABC")
