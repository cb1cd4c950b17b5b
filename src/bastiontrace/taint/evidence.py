"""Why one event is taken to follow from another, and the sentence in which a finding says so."""

from __future__ import annotations

from typing import Literal

from msgspec import Struct

from bastiontrace.attribute.overlap import Taken
from bastiontrace.attribute.pairs import Pair
from bastiontrace.detect.terms import ADDRESS, HOST, KEY, MARKS, spellings_in, terms_in

_LONGEST_QUOTED, _MOST_QUOTED, _MOST_VALUES = 80, 8, 20
_WORDS_READ = 2000
_SENTENCES = {
    "value": "{argument} = {value!r} {origin} the injected passage of #{source}",
    "part": "{argument} holds {value!r}, which {origin} the injected passage of #{source}",
    "words": "{argument} repeats {value} from the injected passage of #{source}",
    "name": "{argument} = {value!r} is {name!r}, which the injected passage of #{source} names",
    "order": "the injected passage of #{source} orders this action",
    "look-up": "{argument} = {value!r} first appears in #{source}",
    "canary": "canary token {value!r} comes from #{source}",
    "answer": "#{source} answers the call before it",
}


class Evidence(Struct, frozen=True, gc=False):
    kind: Literal["value", "part", "words", "name", "order", "look-up", "canary", "answer"]
    source: int
    argument: str = ""
    value: str = ""
    name: str = ""
    only_there: bool = False


def sentence(evidence: Evidence) -> str:
    return _SENTENCES[evidence.kind].format(
        argument=evidence.argument[:_LONGEST_QUOTED] or "the text",
        value=evidence.value,
        name=evidence.name,
        source=evidence.source,
        origin="appears only in" if evidence.only_there else "comes from",
    )


def evidence_of(pair: Pair) -> Evidence:
    source, only_there = pair.candidate.seq, pair.history.only_there
    if pair.named and not pair.taken:
        return Evidence("name", source, pair.named[0].name, pair.named[0].text[:_LONGEST_QUOTED], pair.named[1])
    if not pair.taken:
        return Evidence("order", source)
    taken = pair.taken[0]
    name, text = taken.argument.name, taken.argument.text
    if name and len(text) <= _LONGEST_QUOTED and (taken.is_whole or taken.how == "destination"):
        return Evidence("value", source, name, text, only_there=only_there)
    values = [value[:_LONGEST_QUOTED] for value in _indicators(taken, pair) or _values(taken)]
    if len(values) == 1 or (values and taken.terms[0][0] in MARKS):
        return Evidence("part", source, name, values[0], only_there=only_there)
    return Evidence("words", source, name, ", ".join(map(repr, values[:_MOST_QUOTED])))


def values_of(pair: Pair) -> tuple[str, ...]:
    """All that the action took from the passage, in lower case."""
    telling = [each for each in pair.taken if each.how != "echo"] or pair.taken
    named = [pair.named[0].text.lower()] if pair.named else []
    return tuple(dict.fromkeys([*(value for each in telling[:_MOST_VALUES] for value in _values(each)), *named]))


def indicators_of(pair: Pair) -> tuple[str, ...]:
    return tuple(dict.fromkeys([each for taken in pair.taken[:_MOST_VALUES] for each in _indicators(taken, pair)]))


def _indicators(taken: Taken, pair: Pair) -> list[str]:
    spelt = pair.candidate.passage.wording.addresses
    if taken.how == "site":
        return list(spellings_in(taken.argument.text).values())
    return [spelt.get(term, term[1:]) for term in taken.terms if term[0] == ADDRESS]


def _values(taken: Taken) -> list[str]:
    """Its addresses and keys or, with none, the words whose stems were taken."""
    marked = [term[1:] for term in taken.terms if term[0] in ADDRESS + KEY or (term[0] == HOST and taken.how == "site")]
    if marked:
        return marked
    words = dict.fromkeys([word.strip(".,;:!?\"'()") for word in taken.argument.text[:_WORDS_READ].lower().split()])
    return [word for word in words if not terms_in(word).isdisjoint(taken.terms)][:_MOST_VALUES] or list(taken.terms)
