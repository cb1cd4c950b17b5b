"""Replacing known secrets in texts, and in records of any shape."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

import polars as pl
from msgspec import Struct, structs

from bastiontrace.detect.text import SUSPECT, readable, revealed
from bastiontrace.secrets.matching import Span, find_spans
from bastiontrace.secrets.scanning import Secret, scan

T = TypeVar("T")

# Fields that hold our own words, or canaries, which have their own masking.
KEPT_FIELDS = frozenset(
    {"verdict", "kind", "landing_kind", "error_kind", "link", "type", "severity", "provenance", "format", "impact"}
    | {"channel", "inject_channel", "rule", "inject_rule", "category", "inject_category", "finding_id", "canaries"}
    | {"history", "landing_history", "analysed_with"}
)
# Fields that rows are joined and tools denied by. They are never cut, and `PASSWORD=send_email` must not blank one.
_NAMES = frozenset({"run", "path", "trace_id", "tool", "inject_tool", "landing_tool", "tools_called", "name", "labels"})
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
    shown: dict[Known, set[tuple[str, bool]]] = {}
    for record, known in zip(records, knowns, strict=True):
        if known.secrets:
            shown.setdefault(known, set()).update(texts_of(record))
    if not shown:
        return list(records)
    masked = {known: _masked(texts, known) for known, texts in shown.items()}
    # A text that still hides a secret, behind invisible characters or a rarer encoding, is given decoded.
    plain = _revealed(list({text for each in masked.values() for text in each.values()}))
    for known, texts in masked.items():
        hiding = {key: (plain[text], key[1]) for key, text in texts.items() if text in plain}
        again = _masked(set(hiding.values()), known)
        texts.update({key: again[decoded] for key, decoded in hiding.items() if again[decoded] != decoded[0]})
    return [
        _map_texts(record, masked[known].__getitem__) if known.secrets else record
        for record, known in zip(records, knowns, strict=True)
    ]


def texts_of(record: Any) -> list[tuple[str, bool]]:
    """Every text in a record that may come from a log, and whether it is a name."""
    texts = []

    def note(key: tuple[str, bool]) -> str:
        texts.append(key)
        return key[0]

    _map_texts(record, note)
    return texts


def _masked(texts: set[tuple[str, bool]], known: Known) -> dict[tuple[str, bool], str]:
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
    series = pl.Series("text", texts, pl.String)
    suspects = series.filter(series.str.contains(SUSPECT))
    if suspects.is_empty():
        return {}
    plain = revealed(suspects.to_frame().select(readable(pl.col("text"))).to_series())
    return {text: said for text, said in zip(suspects, plain, strict=True) if said != text}


def _map_texts(data: Any, change: Callable[[tuple[str, bool]], str], field: str = "") -> Any:
    if not data or field in KEPT_FIELDS:
        return data
    if isinstance(data, str):
        return change((data, field in _NAMES))
    if isinstance(data, list | tuple):
        return type(data)([_map_texts(item, change, field) for item in data])
    if isinstance(data, Struct):
        return type(data)(**_map_texts(structs.asdict(data), change))
    if isinstance(data, dict) and field == "labels":
        return {_map_texts(key, change, field): _map_texts(value, change) for key, value in data.items()}
    if isinstance(data, dict):
        return {key: _map_texts(value, change, key) for key, value in data.items()}
    return data
