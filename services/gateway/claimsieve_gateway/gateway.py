"""GatewayService's logic: checks each request, then hands it to the pipeline or to one stage."""

from collections.abc import AsyncIterable, AsyncIterator, Awaitable, Callable, Iterable, Sequence
from dataclasses import replace
from importlib.metadata import version

from claimsieve import calls, limits, sentiment
from claimsieve.batching import gather, in_order, off_loop
from claimsieve.errors import InvalidArgumentError, NotFoundError
from claimsieve.stances import as_probabilities, most_probable
from claimsieve.text import Passage, cleaned_pair, split_passages
from claimsieve.types import (
    Candidate,
    ClassifyOptions,
    ItemError,
    Pair,
    Query,
    Ranking,
    Sentiment,
    SentimentResult,
    StanceResult,
)
from claimsieve_gateway.overlaps import find_overlaps
from claimsieve_gateway.pipeline import Pipeline


class Gateway:
    def __init__(self, retriever: calls.RetrieverService, stance: calls.StanceService) -> None:
        self._retriever = retriever
        self._stance = stance
        self._pipeline = Pipeline(retriever, stance)

    async def classify(self, request: calls.ClassifyRequest) -> calls.ClassifyResponse:
        limits.check_post(request.post)
        _check_options(request.options)
        [response] = await self._pipeline.classify([request.post], request.options)
        return response

    async def batch_classify(self, request: calls.BatchClassifyRequest) -> calls.BatchClassifyResponse:
        _check_options(request.options)
        limits.required_items(request.posts, limits.BATCH_ITEMS, "posts")
        errors = {}
        for position, post in enumerate(request.posts):
            try:
                limits.check_post(post, f"posts[{position}]")
            except InvalidArgumentError as error:
                errors[position] = ItemError.from_error(error)
        valid = [post for position, post in enumerate(request.posts) if position not in errors]
        limits.check_batch(request.posts, sum(map(limits.post_size, valid)), "posts")
        responses = iter(await self._pipeline.classify(valid, request.options))
        return calls.BatchClassifyResponse(
            tuple(
                calls.ClassifyResult(
                    post.id, None if position in errors else next(responses), errors.get(position)
                )
                for position, post in enumerate(request.posts)
            )
        )

    def stream_classify(
        self, request: AsyncIterable[calls.ClassifyRequest]
    ) -> AsyncIterator[calls.ClassifyResult]:
        return classify_each(request, self.classify)

    async def rank(self, request: calls.RankRequest) -> calls.RankResponse:
        _check_scope(request, "")
        top_k = limits.match_count(request.top_k, "top_k")
        split = await _split(request.texts)
        queries = tuple(Query(passage.text) for passages in split for passage in passages)
        retrieved = await self._retriever.retrieve(
            calls.RetrieveRequest(
                queries, request.bank, request.tags, request.entry_ids, top_k, request.retrieval_method
            )
        )
        rankings = iter(retrieved.rankings)
        merged = tuple(_best_of([next(rankings) for _ in passages], top_k) for passages in split)
        return calls.RankResponse(merged, retrieved.bank, retrieved.model)

    async def score_stance(self, request: calls.ScoreStanceRequest) -> calls.ScoreStanceResponse:
        scored = await self._score(request.pairs, "pairs", request.stance_model)
        results = []
        for score in scored.scores:
            probabilities = as_probabilities(score.probabilities)
            results.append(StanceResult(most_probable(probabilities), probabilities, score.shortened))
        return calls.ScoreStanceResponse(tuple(results), scored.model)

    async def score_sentiment(self, request: calls.ScoreSentimentRequest) -> calls.ScoreSentimentResponse:
        pairs = [sentiment.question(query.text, query.target) for query in request.queries]
        scored = await self._score(pairs, "queries", request.model or sentiment.DEFAULT_MODEL)
        views = [score.probabilities for score in scored.scores]
        if views[0].keys() != set(Sentiment):
            raise InvalidArgumentError("is no model of sentiment", "model")
        results = (SentimentResult(max(Sentiment, key=view.__getitem__), view) for view in views)
        return calls.ScoreSentimentResponse(tuple(results), scored.model)

    async def embed(self, request: calls.EmbedRequest) -> calls.EmbedResponse:
        split = await _split(request.texts)
        texts = tuple(passage.text for passages in split for passage in passages)
        return replace(await self._retriever.embed(calls.EmbedRequest(texts)), counts=tuple(map(len, split)))

    async def check_claims(self, request: calls.CheckClaimsRequest) -> calls.CheckClaimsResponse:
        limits.required_items(request.claims, limits.BATCH_ITEMS, "claims")
        for position, claim in enumerate(request.claims):
            limits.required(claim, limits.CLAIM_CHARS, f"claims[{position}]")
        return await find_overlaps(request, self._retriever, self._stance)

    async def get_info(self, request: calls.GetInfoRequest) -> calls.GetInfoResponse:
        lists = await gather(
            *(service.list_models(calls.ListModelsRequest()) for service in (self._retriever, self._stance))
        )
        models = tuple(model for listed in lists for model in listed.models)
        return calls.GetInfoResponse(version("claimsieve"), models, limits.published())

    async def _score(self, pairs: Sequence[Pair], field: str, model: str) -> calls.ScoreResponse:
        size = sum(map(limits.pair_size, pairs))
        limits.check_batch(pairs, size, field)
        for position, pair in enumerate(pairs):
            limits.check_pair(pair, f"{field}[{position}]")
        cleaned = await off_loop(lambda: tuple(map(cleaned_pair, pairs)), size)
        return await self._stance.score(calls.ScoreRequest(cleaned, model))


def classify_each(
    requests: AsyncIterable[calls.ClassifyRequest],
    classify: Callable[[calls.ClassifyRequest], Awaitable[calls.ClassifyResponse]],
) -> AsyncIterator[calls.ClassifyResult]:
    async def result(request: calls.ClassifyRequest) -> calls.ClassifyResult:
        try:
            return calls.ClassifyResult(request.post.id, await classify(request))
        except (InvalidArgumentError, NotFoundError) as error:
            return calls.ClassifyResult(request.post.id, error=ItemError.from_error(error))

    return in_order((result(request) async for request in requests), limits.STREAM_WINDOW)


async def _split(texts: Sequence[str]) -> list[list[Passage]]:
    size = sum(map(len, texts))
    limits.check_batch(texts, size, "texts")
    for position, text in enumerate(texts):
        limits.required(text, limits.POST_CHARS, f"texts[{position}]")
    return await off_loop(lambda: [split_passages(text) for text in texts], size)


def _check_scope(scope: ClassifyOptions | calls.RankRequest, prefix: str) -> None:
    limits.at_most(scope.tags, limits.TAGS, f"{prefix}tags")
    limits.at_most(scope.entry_ids, limits.ENTRY_IDS, f"{prefix}entry_ids")


def _check_options(options: ClassifyOptions) -> None:
    _check_scope(options, "options.")
    limits.match_count(options.max_matches, "options.max_matches")
    limits.probability(options.threshold, "options.threshold")
    if options.threshold and options.operating_point:
        raise InvalidArgumentError("cannot be combined with an operating point", "options.threshold")
    limits.at_most(options.entries, limits.GIVEN_ENTRIES, "options.entries")
    if sum(map(limits.entry_size, options.entries)) > limits.GIVEN_CHARS:
        raise InvalidArgumentError(f"have over {limits.GIVEN_CHARS:,} characters of text", "options.entries")
    limits.at_most(options.signals, limits.SIGNALS, "options.signals")
    if options.min_revision < 0:
        raise InvalidArgumentError("is negative", "options.min_revision")


def _best_of(rankings: Iterable[Ranking], top_k: int) -> Ranking:
    """A long text is as near to an entry as its nearest passage."""
    best: dict[str, Candidate] = {}
    candidates = (candidate for ranking in rankings for candidate in ranking.matches)
    for candidate in sorted(candidates, key=lambda candidate: -candidate.relevance):
        best.setdefault(candidate.id, replace(candidate, example="") if candidate.example else candidate)
    return Ranking(tuple(best.values())[:top_k])
