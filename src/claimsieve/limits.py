"""The limits on what callers send, and the checks that enforce them. Lengths are in code points."""

from collections.abc import Sized

from claimsieve.errors import InvalidArgumentError
from claimsieve.types import Entry, Link, Pair, Post

# A long feature article has about 50,000 characters, and a three-hour transcript about 170,000.
POST_CHARS = 200_000
CLAIM_CHARS = 2_000
CORRECTION_CHARS = 20_000
ID_CHARS = 512
EXTRA_TEXTS = 32
LINKS = 100
LINK_CHARS = 20_000
VARIANTS = 100
TAGS = 100
FACT_CHECKS = 100
ENTRY_LINKS = 1_000
ENTRY_LINK_CHARS = 4_000
EXAMPLES = 1_000
EXAMPLE_CHARS = 20_000
GIVEN_ENTRIES = 5
GIVEN_CHARS = 500_000
SIGNALS = 16
ALIASES = 1_000
CHANGES_SHOWN = 10_000
BATCH_ITEMS = 1_000
BATCH_CHARS = 4_000_000
STREAM_WINDOW = 256
MATCHES = 100
ENTRY_IDS = 10_000
IMPORT_ENTRIES = 1_000_000
# A full batch and its given entries take 18 MB at four bytes a character, the most that UTF-8 needs.
MESSAGE_BYTES = 20 * 2**20
# For a write to a bank that is sent in chunks.
UPLOAD_BYTES = 256 * 2**20
# Counted before a request is parsed. There is room for a full batch whose posts all have full lists.
LIST_ITEMS = 20_000
REQUEST_ITEMS = 150_000

DEFAULT_MATCHES = 5


def published() -> dict[str, int]:
    return {name.lower(): value for name, value in globals().items() if name.isupper()}


def at_most(value: Sized, limit: int, field: str) -> None:
    if len(value) > limit:
        unit = "characters" if isinstance(value, str) else "items"
        raise InvalidArgumentError(f"has {len(value):,} {unit}; the limit is {limit:,}", field)


def required(text: str, limit: int, field: str) -> None:
    if not text.strip():
        raise InvalidArgumentError(f"is empty; send 1 to {limit:,} characters", field)
    at_most(text, limit, field)


def match_count(count: int, field: str) -> int:
    if not 0 <= count <= MATCHES:
        raise InvalidArgumentError(f"is {count}; it must be from 1 to {MATCHES}", field)
    return count or DEFAULT_MATCHES


def probability(value: float | None, field: str) -> None:
    if value is not None and not 0 < value <= 1:
        raise InvalidArgumentError(f"is {value}; it must be above 0 and at most 1", field)


def required_items(items: Sized, limit: int, field: str) -> None:
    if not len(items):
        raise InvalidArgumentError(f"is empty; send 1 to {limit:,} items", field)
    at_most(items, limit, field)


def check_batch(items: Sized, characters: int, field: str) -> None:
    required_items(items, BATCH_ITEMS, field)
    if characters > BATCH_CHARS:
        raise InvalidArgumentError(
            f"has {characters:,} characters in all; the limit is {BATCH_CHARS:,}", field
        )


def post_size(post: Post) -> int:
    extra = sum(len(extra.text) for extra in post.extra)
    return len(post.text) + len(post.context) + extra + sum(map(_link_size, post.links))


def wire_size(post: Post) -> int:
    """All its characters, with those that no model reads. Each takes up to four bytes in a message."""
    labels = sum(len(extra.label) for extra in post.extra)
    return post_size(post) + len(post.id) + len(post.author) + len(post.language) + labels


def _link_size(link: Link) -> int:
    return len(link.url) + len(link.title) + len(link.description)


def entry_size(entry: Entry) -> int:
    texts = (entry.claim, *entry.variants, *(post.text for post in entry.examples + entry.counter_examples))
    return sum(map(len, texts + entry.links))


def pair_size(pair: Pair) -> int:
    return len(pair.post) + len(pair.claim) + len(pair.context) + len(pair.shared) + len(pair.link_text)


def check_post(post: Post, field: str = "post") -> None:
    at_most(post.id, ID_CHARS, f"{field}.id")
    at_most(post.author, ID_CHARS, f"{field}.author")
    at_most(post.language, ID_CHARS, f"{field}.language")
    if post.time and not 1 < post.time.year < 9999:
        raise InvalidArgumentError("must lie in the years 2 to 9998", f"{field}.time")
    at_most(post.context, POST_CHARS, f"{field}.context")
    at_most(post.extra, EXTRA_TEXTS, f"{field}.extra")
    extra = "".join(item.text for item in post.extra)
    at_most(extra, POST_CHARS, f"{field}.extra")
    at_most(post.links, LINKS, f"{field}.links")
    for position, link in enumerate(post.links):
        at_most(link.url + link.title + link.description, LINK_CHARS, f"{field}.links[{position}]")
    if not extra.strip() and not post.links:
        required(post.text, POST_CHARS, f"{field}.text")
    at_most(post.text, POST_CHARS, f"{field}.text")


def check_pair(pair: Pair, field: str = "pair") -> None:
    prefix = field and f"{field}."
    if not (pair.shared + pair.link_text).strip():
        required(pair.post, POST_CHARS, f"{prefix}post")
    required(pair.claim, CLAIM_CHARS, f"{prefix}claim")
    for name in ("post", "context", "shared", "link_text"):
        at_most(getattr(pair, name), POST_CHARS, prefix + name)
