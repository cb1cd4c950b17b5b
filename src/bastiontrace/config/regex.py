"""RE2, for patterns that run over whole texts. Its time is linear in the text, and many times less than that of `re`.

It has no look-around, and its `\\b`, `\\w` and `\\s` know only ASCII.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

import re2

# The positions of the patterns that occur in a text, or None.
Search = Callable[[str], list[int] | None]

# Room for the states of a large automaton. It is only taken as they are met.
_MOST_BYTES = 64 * 2**20


def _options() -> Any:
    options = re2.Options()
    options.max_mem = _MOST_BYTES
    return options


def searcher(*patterns: str) -> Search:
    """All patterns are sought in one pass."""
    together = re2.Set.SearchSet(_options())
    for pattern in patterns:
        together.Add(pattern)
    together.Compile()
    return together.Match  # type: ignore[no-any-return]


@cache
def compiled(pattern: str) -> Any:
    """With the methods of a pattern of `re`. Each match costs microseconds, so this suits rare ones."""
    return re2.compile(pattern, _options())
