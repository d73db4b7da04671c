"""GatewayService's logic: checks each request, then hands it to the pipeline or to one stage."""

from collections.abc import AsyncIterable, AsyncIterator, Awaitable, Callable, Iterable
from dataclasses import replace
from importlib.metadata import version

from claimsieve import calls, limits
from claimsieve.batching import gather, in_order, off_loop
from claimsieve.errors import InvalidArgumentError, NotFoundError
from claimsieve.stances import as_probabilities, most_probable
from claimsieve.text import cleaned_pair, split_passages
from claimsieve.types import Candidate, ClassifyOptions, ItemError, Query, Ranking, StanceResult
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
        size = sum(map(len, request.texts))
        limits.check_batch(request.texts, size, "texts")
        for position, text in enumerate(request.texts):
            limits.required(text, limits.POST_CHARS, f"texts[{position}]")
        _check_scope(request, "")
        top_k = limits.match_count(request.top_k, "top_k")
        split = await off_loop(lambda: [split_passages(text) for text in request.texts], size)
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
        size = sum(map(limits.pair_size, request.pairs))
        limits.check_batch(request.pairs, size, "pairs")
        for position, pair in enumerate(request.pairs):
            limits.check_pair(pair, f"pairs[{position}]")
        pairs = await off_loop(lambda: tuple(map(cleaned_pair, request.pairs)), size)
        scored = await self._stance.score(calls.ScoreRequest(pairs, request.stance_model))
        results = []
        for score in scored.scores:
            probabilities = as_probabilities(score.probabilities)
            results.append(StanceResult(most_probable(probabilities), probabilities, score.shortened))
        return calls.ScoreStanceResponse(tuple(results), scored.model)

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


def _check_scope(scope: ClassifyOptions | calls.RankRequest, prefix: str) -> None:
    limits.at_most(scope.tags, limits.TAGS, f"{prefix}tags")
    limits.at_most(scope.entry_ids, limits.ENTRY_IDS, f"{prefix}entry_ids")


def _check_options(options: ClassifyOptions) -> None:
    _check_scope(options, "options.")
    limits.match_count(options.max_matches, "options.max_matches")
    limits.probability(options.threshold, "options.threshold")
    if options.threshold and options.operating_point:
        raise InvalidArgumentError("cannot be combined with an operating point", "options.threshold")
    if options.min_revision < 0:
        raise InvalidArgumentError("is negative", "options.min_revision")


def _best_of(rankings: Iterable[Ranking], top_k: int) -> Ranking:
    """A long text is as near to an entry as its nearest passage."""
    best: dict[str, Candidate] = {}
    candidates = (candidate for ranking in rankings for candidate in ranking.matches)
    for candidate in sorted(candidates, key=lambda candidate: -candidate.relevance):
        best.setdefault(candidate.id, replace(candidate, example="") if candidate.example else candidate)
    return Ranking(tuple(best.values())[:top_k])
