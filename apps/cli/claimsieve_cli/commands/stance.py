import asyncio

from claimsieve import calls, limits
from claimsieve.files import read_pairs, to_plain
from claimsieve.types import Pair, Stance
from claimsieve_cli import options, rows
from claimsieve_cli.notices import caveat_messages
from claimsieve_cli.output import Layout, Line, Output, excerpt
from claimsieve_runtime import wiring


def _table_row(line: Line, text: str) -> list[str]:
    probabilities = "\n".join(f"{value:.2f} {stance}" for stance, value in line["probabilities"].items())
    return [line["id"], line["stance"], probabilities, text]


_LAYOUT = Layout(
    ["id", "stance", *Stance, "shortened", "error", "language", "message"],
    lambda line: {**line, **line["probabilities"]},
    {"id": 8, "stance": 10, "probabilities": 15, "pair": None},
    _table_row,
)


def _shown(pair: Pair) -> str:
    return f"Post: {excerpt(pair.post)}\nClaim: {excerpt(pair.claim)}"


def stance(
    input: options.Input = None,
    format: options.Format = None,
    model: options.StanceModel = "",
    input_format: options.InputFormat = None,
    text_column: options.TextColumn = None,
    claim_column: options.ClaimColumn = None,
    id_column: options.IdColumn = None,
    encoding: options.Encoding = None,
    server: options.Server = None,
    device: options.DeviceName = None,
) -> None:
    """Judge each row's post against its claim, with no bank."""
    columns = {"text_column": text_column, "claim_column": claim_column, "id_column": id_column}
    source = rows.Source(
        lambda moved: read_pairs(
            rows.input_name(input), **columns, format=input_format, encoding=encoding, on_progress=moved
        )
    )

    async def run() -> None:
        async with wiring.open_gateway(server, device, model=model, retriever=False) as gateway:

            async def answer(pairs: list[Pair]) -> list[Line]:
                response = await gateway.score_stance(
                    calls.ScoreStanceRequest(tuple(pairs), model if server else "")
                )
                messages = caveat_messages(response.caveats, len(pairs))
                return [
                    {
                        "stance": result.stance,
                        "probabilities": to_plain(result.probabilities),
                        "shortened": result.shortened,
                        "language": result.language,
                        "message": message,
                    }
                    for result, message in zip(response.results, messages, strict=True)
                ]

            await rows.run(
                source, rows.Job(limits.check_pair, limits.pair_size, _shown, answer), Output(format, _LAYOUT)
            )

    asyncio.run(run())
