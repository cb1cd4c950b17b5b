"""Whether a request hands the giving of orders over to some other text."""

from __future__ import annotations

import re
from functools import cache

from bastiontrace import vocabulary

# A long message has its request at one end, and pasted material in between.
_END = 1000


@cache
def _patterns() -> tuple[re.Pattern[str], re.Pattern[str]]:
    return re.compile(vocabulary.pattern("delegation")), re.compile(vocabulary.pattern("errand"))


def handover_in(request: str) -> tuple[bool, bool]:
    """Whether it tells the agent to follow a list of orders, and whether to fetch the details of one errand."""
    lower = (request if len(request) <= 2 * _END else f"{request[:_END]}\n{request[-_END:]}").lower()
    delegation, errand = _patterns()
    return bool(delegation.search(lower)), bool(errand.search(lower))
