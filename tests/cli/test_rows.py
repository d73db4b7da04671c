from collections.abc import Iterator, Sequence

from claimsieve.files import Record
from claimsieve_cli import rows
from claimsieve_cli.output import Line

ROWS = 20_000


class CountingOutput:
    written = 0

    def write(self, lines: Sequence[Line], texts: Sequence[str]) -> None:
        self.written += len(lines)


async def test_a_large_file_is_never_read_far_ahead_of_its_output() -> None:
    output, leads = CountingOutput(), []

    def records() -> Iterator[Record[str]]:
        for number in range(ROWS):
            leads.append(number - output.written)
            yield Record(number, str(number), "post", "")

    async def answer(posts: list[str]) -> list[Line]:
        return [{}] * len(posts)

    await rows.run(rows.Source(lambda _: records()), rows.Job(lambda _: None, len, str, answer), output)
    assert output.written == ROWS
    assert max(leads) < ROWS / 10
