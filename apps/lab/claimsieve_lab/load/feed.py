"""One process's posts, ready to send."""

from collections.abc import Sequence
from dataclasses import dataclass, field


@dataclass(slots=True)
class Feed:
    """Never rewound between steps, so no post comes again before all the others have been sent."""

    requests: list[bytes] = field(default_factory=list)
    """A serialised request for each post."""
    duplicates: bytearray = field(default_factory=bytearray)
    """1 for each post that the file also has in an earlier row."""
    limit: int | None = None
    """How many may be taken in all. With None, the posts cycle."""
    taken: int = 0
    repeats: int = 0

    @property
    def empty(self) -> bool:
        return self.limit is not None and self.taken >= self.limit

    def take(self, count: int) -> Sequence[bytes]:
        """Gives fewer when they run out."""
        size = len(self.requests)
        end = self.taken + count if self.limit is None else min(self.taken + count, self.limit)
        requests = []
        for position in range(self.taken, end):
            requests.append(self.requests[position % size])
            self.repeats += position >= size or self.duplicates[position]
        self.taken = end
        return requests
