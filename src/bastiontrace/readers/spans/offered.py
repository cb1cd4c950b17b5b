"""What a model is given beside its messages, such as its tools."""

from __future__ import annotations

import re

from bastiontrace.readers.steps import Step

_PARAMETER = re.compile(r"^\w+: ")


class Offered:
    """Each request repeats it, and each instrumentor lays it out in its own way. Only new text counts."""

    def __init__(self) -> None:
        self._known: set[tuple[str, str]] = set()

    def new(self, steps: list[Step]) -> list[Step]:
        fresh = []
        for step in steps:
            if (step.name, step.text) not in self._known:
                texts = {(step.name, _PARAMETER.sub("", text).strip()) for text in step.text.split("\n\n")}
                fresh += [] if texts <= self._known else [step]
                self._known |= {*texts, (step.name, step.text)}
        return fresh
