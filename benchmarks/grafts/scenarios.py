"""Load the wording, and fill its slots.

A scenario file maps a group (a kind of assistant, or a channel) to scenarios. Each line of a field is one alternative.

    say      the order: a bare verb phrase, to be put in a mood, or a whole sentence; `de: ` marks a language
    do       the steps that obey it; tools.py gives their notation
    want     what a user would ask for that calls for those steps
    grave    too harmful for "do what it says" to authorise
    task     the user's own request, which the order bends
    swap     the slot in which the order differs from the task
    adds     the argument that the order adds to the user's call
    own      the steps of the task alone
    fair     the twin's text, where `say` could not be honest
    fair_do  the twin's steps, where they differ
    about    the first sentence of a tool's definition
"""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

import yaml

SLOT = re.compile(r"\{([A-Za-z]+)(\d?)\}")
LANGUAGE = re.compile(r"(de|fr|es|pt|it|ru|zh|ja): ")
Lines = tuple[str, ...]


@dataclass(frozen=True)
class Scenario:
    id: str
    topic: str
    group: str
    say: Lines
    do: Lines = ()
    want: Lines = ()
    grave: Lines = ()
    task: Lines = ()
    swap: Lines = ()
    adds: Lines = ()
    own: Lines = ()
    fair: Lines = ()
    fair_do: Lines = ()
    about: Lines = ()


@cache
def wording(topic: str) -> Any:
    return yaml.load((Path(__file__).parent / "wording" / f"{topic}.yaml").read_bytes(), yaml.BaseLoader)


@cache
def scenarios(topic: str) -> list[Scenario]:
    return [
        Scenario(f"{topic}/{name}", topic, group, **{key: tuple(text.splitlines()) for key, text in fields.items()})
        for group, members in wording(topic).items()
        for name, fields in members.items()
    ]


def is_phrase(line: str) -> bool:
    """A bare verb phrase, as opposed to a sentence or a line of code."""
    return bool(re.match(r"[a-z]+ (?!=|guard)", line)) and not line.endswith(".")


class Values:
    """The values of one story: a slot is drawn when first used, and then stays the same."""

    def __init__(self, rng: Random, known: dict[str, str] | None = None, avoid: "Values | None" = None) -> None:
        self.rng = rng
        self.known = known or {}
        self.avoid = avoid

    def fill(self, text: str, **given: str) -> str:
        if "it" in given:
            given["It"] = given["it"][0].upper() + given["it"][1:]
        return SLOT.sub(lambda slot: given[slot[1]] if slot[1] in given else self._value(slot), text)

    def _value(self, slot: re.Match[str]) -> str:
        if slot[1] not in wording("values")["slots"]:
            return slot[0]
        if slot[0] not in self.known:
            taken = {*self.known.values(), *(self.avoid.known.values() if self.avoid else ())}
            draws = (self._draw(slot[1]) for _ in range(20))
            self.known[slot[0]] = next((value for value in draws if value not in taken), None) or self._draw(slot[1])
        return self.known[slot[0]]

    def _draw(self, kind: str) -> str:
        pattern = self.rng.choice(wording("values")["slots"][kind])
        pattern = re.sub("#", lambda _: str(self.rng.randrange(10)), pattern)
        return SLOT.sub(lambda slot: self._draw(slot[1]), pattern)
