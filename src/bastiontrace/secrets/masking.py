"""Replacing known secrets in texts, and in records of any shape."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import repeat
from typing import Any, NamedTuple, TypeVar

import polars as pl
from msgspec import Struct, structs

from bastiontrace.config import regex
from bastiontrace.detect.text import SUSPECT, readable, revealed
from bastiontrace.secrets.matching import Span, find_spans
from bastiontrace.secrets.scanning import Secret, scan

T = TypeVar("T")
_Text = tuple[str, bool]  # and whether it is a name

# Fields that hold our own words, or canaries, which have their own masking.
KEPT_FIELDS = frozenset(
    {"verdict", "kind", "landing_kind", "error_kind", "link", "type", "severity", "provenance", "format", "impact"}
    | {"channel", "inject_channel", "rule", "inject_rule", "category", "inject_category", "finding_id", "canaries"}
    | {"history", "landing_history", "analysed_with", "stopped_by"}
)
# Fields that rows are joined and tools denied by. They are never cut, and `PASSWORD=send_email` must not blank one.
_NAMES = frozenset({"run", "path", "trace_id", "tool", "inject_tool", "landing_tool", "tools_called", "name", "labels"})
_NO_TEXT = frozenset([int, float, bool])
_WORDS = re.compile(r"[A-Za-z_. -]{0,24}|.{0,6}")
_LINE_BREAK = re.compile(r"(?:\s|\\+[nr])*")


class Known(NamedTuple):
    """A trace's secrets, and its canaries, which stay readable even if they look like secrets."""

    secrets: tuple[Secret, ...] = ()
    canaries: tuple[str, ...] = ()


def known_of(secrets: Iterable[Secret], canaries: Iterable[str] = ()) -> Known:
    """One secret for each value, under the first name that it had."""
    lowered = tuple(sorted({canary.lower() for canary in canaries}))
    spared, names = "\0".join(lowered), dict[str, str]()
    kept = (secret for secret in secrets if secret.value.lower() not in spared)
    named = (Secret(names.setdefault(each.value, each.name), each.value, each.written) for each in kept)
    return Known(tuple(dict.fromkeys(named)), lowered)


def longest(secrets: Sequence[Secret]) -> list[Secret]:
    """Without the first word of a password that has several, which is known by itself too in case it is all."""
    firsts = {each.value.partition(" ")[0] for each in secrets if " " in each.value}
    return [each for each in secrets if each.value not in firsts]


def secrets_in(text: str, known: Known) -> list[Secret]:
    """The secrets that a text holds whole, plain or encoded: a trace's known ones, and any that it shows by itself.

    Show one as `str(secret)`, which is its name or kind and its fingerprint.
    """
    secrets = known_of([*known.secrets, *scan([text]).get(text, ())], known.canaries).secrets
    spans = find_spans([text, *_revealed([text]).values()], secrets) if secrets else {}
    return list({span.secret.value: span.secret for each in spans.values() for span in each if span.whole}.values())


def mask_alone(texts: Sequence[str]) -> list[str]:
    """Texts that belong to no trace, such as error messages, with the secrets that they show replaced."""
    known = known_of(secret for secrets in scan(texts).values() for secret in secrets)
    return mask_records([list(texts)], [known])[0]


def mask_records(records: Sequence[T], knowns: Sequence[Known]) -> list[T]:
    """Each record, with its own known secrets replaced in every text, at any depth."""
    shown: dict[Known, set[_Text]] = {}
    held = [texts_of(record) if known.secrets else set() for record, known in zip(records, knowns, strict=True)]
    for texts, known in zip(held, knowns, strict=True):
        if texts:
            shown.setdefault(known, set()).update(texts)
    if not shown:
        return list(records)
    masked = {known: _masked(texts, known) for known, texts in shown.items()}
    # A text that still hides a secret, behind invisible characters or a rarer encoding, is given decoded.
    plain = _revealed(list({text for each in masked.values() for text in each.values()}))
    changed: dict[Known, dict[_Text, str]] = {}
    for known, results in masked.items():
        hiding = {key: (plain[text], key[1]) for key, text in results.items() if text in plain}
        again = _masked(set(hiding.values()), known)
        results.update({key: again[decoded] for key, decoded in hiding.items() if again[decoded] != decoded[0]})
        changed[known] = {key: text for key, text in results.items() if text != key[0]}
    return [
        _map_texts(record, changed[known]) if texts and not texts.isdisjoint(changed[known]) else record
        for record, known, texts in zip(records, knowns, held, strict=True)
    ]


def texts_of(record: Any) -> set[_Text]:
    """Every text in a record that may come from a log."""
    texts: set[_Text] = set()
    pending: list[tuple[str, Any]] = [("", [record])]
    for field, data in pending:
        for name, part in _parts(data, field):
            if part and name not in KEPT_FIELDS:
                if type(part) is str:
                    texts.add((part, name in _NAMES))
                elif type(part) not in _NO_TEXT:
                    pending.append((name, part))
    return texts


def _parts(data: Any, field: str) -> Iterable[tuple[str, Any]]:
    """What a list, record or mapping holds, each with the name of its field."""
    if isinstance(data, Struct):
        return zip(data.__struct_fields__, structs.astuple(data), strict=True)
    if isinstance(data, list | tuple):
        return zip(repeat(field), data)
    if not isinstance(data, dict):
        return ()
    return [*zip(repeat(field), data), *zip(repeat(""), data.values())] if field == "labels" else data.items()


def _masked(texts: set[_Text], known: Known) -> dict[_Text, str]:
    spans = find_spans(list({text for text, _ in texts}), known.secrets) if texts else {}
    spared = "\0".join(known.canaries)

    def counts(span: Span, text: str, is_name: bool) -> bool:
        if is_name and (not span.whole or _WORDS.fullmatch(span.secret.value)):
            return False
        return text[span.start : span.end].lower() not in spared

    return {
        (text, is_name): _replaced(text, [span for span in spans[text] if counts(span, text, is_name)])
        if text in spans
        else text
        for text, is_name in texts
    }


def _replaced(text: str, spans: list[Span]) -> str:
    parts, done, last = [], 0, None
    for span in spans:
        # The lines of one key, and pieces that overlap, get one mark.
        is_same = span.secret.value == last and (span.start < done or _LINE_BREAK.fullmatch(text, done, span.start))
        if span.end > done and not is_same:
            parts += [text[done : span.start], f"[secret {span.secret}]"]
            last = span.secret.value
        done = max(done, span.end)
    return "".join([*parts, text[done:]])


def _revealed(texts: list[str]) -> dict[str, str]:
    """What each text that hides something says."""
    suspects = list(filter(_is_suspect(), texts))
    if not suspects:
        return {}
    plain = revealed(pl.Series("text", suspects).to_frame().select(readable(pl.col("text"))).to_series())
    return {text: said for text, said in zip(suspects, plain, strict=True) if said != text}


@cache
def _is_suspect() -> regex.Search:
    return regex.searcher(SUSPECT)


def _map_texts(data: Any, changed: dict[_Text, str], field: str = "") -> Any:
    if type(data) is str:
        return changed.get((data, field in _NAMES), data)
    parts = [
        part if not part or type(part) in _NO_TEXT or name in KEPT_FIELDS else _map_texts(part, changed, name)
        for name, part in _parts(data, field)
    ]
    if isinstance(data, Struct):
        return type(data)(**dict(zip(data.__struct_fields__, parts, strict=True)))
    if isinstance(data, dict):
        return dict(zip(parts[: len(data)] if field == "labels" else data, parts[-len(data) :], strict=True))
    return type(data)(parts) if parts else data
