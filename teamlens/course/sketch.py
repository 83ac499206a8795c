"""A small sample of a meeting's words, by which it is known again after a correction or in another format."""

import heapq
import string
import zlib
from collections.abc import Iterable
from itertools import islice

SIZE = 32
SAME_MEETING = 0.3
"""The share of runs of words that two versions of one meeting have in common, at least."""
_RUN = 5
"""Words. Two meetings share hardly any run of five. Two recognisers that agree on 85% of words share 0.85^5, or 44%."""
_FEWEST = 8
_LINES_AT_ONCE = 2000
_PUNCTUATION = string.punctuation.encode()


def shingles(texts: Iterable[str]) -> set[int]:
    """Hash every run of five words, without regard to case, punctuation or the breaks between lines."""
    hashes: set[int] = set()
    words: list[bytes] = []
    remaining = iter(texts)
    # As a list, the words of a whole file would take many times its size in memory.
    while lines := list(islice(remaining, _LINES_AT_ONCE)):
        said = " ".join(lines).lower().replace("’", "").encode(errors="replace").translate(None, _PUNCTUATION)
        words = words[1 - _RUN :] + said.split()
        hashes.update(zlib.crc32(b" ".join(words[at : at + _RUN])) for at in range(len(words) - _RUN + 1))
    return hashes or {zlib.crc32(b" ".join(words))}


def sketch(hashes: set[int]) -> list[int]:
    """Keep the smallest hashes, which are a random sample that like texts have in common (MinHash)."""
    return heapq.nsmallest(SIZE, hashes)


def overlap(sample: list[int], hashes: set[int]) -> float:
    """Estimate how much of the shorter text is in the longer, from the sketch of one and all hashes of the other."""
    shared = len(hashes.intersection(sample))
    comparable = sum(value <= sample[-1] for value in hashes) if len(sample) == SIZE else len(hashes)
    # A text much shorter than the other has few hashes in the sketch's range, and one shared phrase proves nothing.
    return shared / max(min(len(sample), max(comparable, _FEWEST)), 1)
