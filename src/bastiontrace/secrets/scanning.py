"""Texts to the secrets that their shape or name gives away."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import chain
from string import digits
from urllib.parse import unquote

import polars as pl
from msgspec import Struct

from bastiontrace.config.secret_patterns import secret_patterns
from bastiontrace.detect.events import collect
from bastiontrace.detect.spellings import from_base64

SHORTEST = 4
# A value this short could be guessed, so its fingerprint is shorter still.
_GUESSABLE = 12
# How often a secret may be wrapped in an encoding or in another value.
_DEPTH = 3
_SHORTEST_RUN, _LONG_WORD = 20, 16
# Base64 or hex, perhaps in lines.
_RUN = rf"(?:[A-Za-z0-9+/]{{60,}}(?:\r?\n|\\n))*[A-Za-z0-9+/_-]{{{_SHORTEST_RUN},}}"
_ONE_RUN = re.compile(_RUN)
_WORD = re.compile(r"[A-Za-z0-9%_.+~/-]+")
_ESCAPED_SIGNS = frozenset({"%3A", "%3D", "%3a", "%3d"})
_BREAK = re.compile(r"(?:\s|\\+[nr])+(?:\d{1,5}[\t→] *)?")
_NEXT_FIELD = re.compile(r"[&;,](?=[\w.-]+=)")
_HEX = re.compile(r"(?:[0-9a-fA-F]{2}){10,}")
_LEGIBLE = re.compile(rb"[\t\n\r -~]{15,}")
_LOGIN = re.compile(rb"[!-9;-~]*:[!-~]+")
_LONGEST_NAME = 48
_QUOTED = ("quoted-value", "private-key")

# Hashes of texts in which nothing was found. The traces of a corpus share most of their text.
_without_secrets: set[int] = set()
_MOST_REMEMBERED = 2**18


class Secret(Struct, frozen=True, gc=False):
    """`name` is the variable or the kind. `written` is `value` as the log has it, with its escapes."""

    name: str
    value: str
    written: str

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(self.value.encode()).hexdigest()[: 2 if len(self.value) < _GUESSABLE else 4]

    def __str__(self) -> str:
        """What may be shown of it."""
        return f"{self.name} #{self.fingerprint}"

    __repr__ = __str__


def scan(texts: Iterable[str]) -> dict[str, list[Secret]]:
    """The secrets of each text that has any, also those inside base64, hex and percent-encoding."""
    if len(_without_secrets) > _MOST_REMEMBERED:
        _without_secrets.clear()
    new = {key: text for text in texts if (key := hash(text)) not in _without_secrets}
    found = _search(list(new.values()), _DEPTH)
    _without_secrets.update(new.keys() - map(hash, found))
    return found


def _search(distinct: list[str], depth: int) -> dict[str, list[Secret]]:
    if not distinct or not depth:
        return {}
    table = pl.Series("text", distinct, pl.String).to_frame().lazy().with_row_index()
    hinted = collect(table.with_columns(runs=_runs_and_hints()).filter(pl.col("runs").list.len() > 0))
    if hinted.is_empty():
        return {}
    # The line break stands for the end of the text, which a match no longer has once it is taken out.
    candidates = (pl.col("text") + "\n").str.extract_all(_in_each_row(secret_patterns().candidate))
    rows = collect(hinted.lazy().select("index", candidates, "runs")).rows()
    for index, _, runs in rows:
        if not _ESCAPED_SIGNS.isdisjoint(runs):
            runs += [word for word in _WORD.findall(distinct[index]) if "%3" in word]
    secrets, rests = _read_matches(list({match for _, matches, _ in rows for match in matches}))
    decoded = {run: plain for run in {run for *_, runs in rows for run in runs} if (plain := _decoded(run))}
    inner = _search(list({*rests.values(), *decoded.values()}), depth - 1)
    found = {}
    for index, matches, runs in rows:
        held = [secrets[match] for match in matches if match in secrets]
        if inner:
            held += chain.from_iterable(
                inner.get(each or "", ()) for each in (*map(rests.get, matches), *map(decoded.get, runs))
            )
        if held:
            found[distinct[index]] = list(dict.fromkeys(held))
    return found


def _in_each_row(pattern: str) -> pl.Expr:
    """Polars builds a constant pattern's automaton anew in each query, but keeps that of a pattern in a column."""
    return pl.repeat(pattern, pl.len())


@cache
def _runs_and_hints() -> pl.Expr:
    found = pl.col("text").str.extract_all(_in_each_row(f"{_RUN}|{secret_patterns().hint}"))
    return found.list.filter(_is_telling(pl.element()))


def _is_telling(run: pl.Expr) -> pl.Expr:
    """Most runs are lower-case names or account numbers. What is shorter than a run is a hint."""
    words = run.str.replace_many(["_", "/"], ["-"]).str.split("-")
    is_name = (run == run.str.to_lowercase()) & (words.list.eval(pl.element().str.len_bytes()).list.max() < _LONG_WORD)
    is_account = (run.str.len_bytes() > _SHORTEST_RUN) & (run.str.slice(8).str.strip_chars(digits) == "")
    has_hint = run.str.contains_any(secret_patterns().name_words)
    return (run.str.len_bytes() < _SHORTEST_RUN) | has_hint | ~(is_name | is_account)


def _read_matches(matches: Sequence[str]) -> tuple[dict[str, Secret], dict[str, str]]:
    """For each match, its secret, and the text that it took in beyond that, which may hold another."""
    if not matches:
        return {}, {}
    patterns = secret_patterns()
    parts = list(_parts(matches))
    rests, candidates = {}, []
    for match, kind, name, whole in parts:
        written, *others = [whole] if kind in _QUOTED else _NEXT_FIELD.split(whole)
        rests[match] = "\n".join(others)
        candidates.append((match, kind, name, written if kind in _QUOTED else written.rstrip(".,;:)]}*")))
    subjects = pl.Series([f"{kind} {written}" for _, kind, _, written in candidates], dtype=pl.String)
    secrets = {}
    for (match, kind, name, written), harmless in zip(
        candidates, subjects.str.contains(patterns.harmless), strict=True
    ):
        if harmless:
            rests[match] = f"{written}\n{rests[match]}"
        elif len(written) >= SHORTEST:
            if kind == "bearer-token" and (login := _LOGIN.fullmatch(from_base64(written).rstrip(b"\0"))):
                rests[match] = f"://{login[0].decode()}@host"
            # A long name, or one with many digits, may itself hold a secret.
            label = (
                name.replace(" ", "-")
                if name and len(name) <= _LONGEST_NAME and sum(map(str.isdigit, name)) <= 2
                else kind
            )
            secrets[match] = Secret(label, _unescaped(written, kind), written)
    return secrets, {match: rest for match, rest in rests.items() if rest}


def _parts(matches: Sequence[str]) -> Iterator[tuple[str, str, str | None, str]]:
    """Each match that has a value, with its rule's id, its name and that value."""
    patterns = secret_patterns()
    groups = pl.Series(matches, dtype=pl.String).str.extract_groups(patterns.candidate).struct.unnest()
    for number, kind in enumerate(patterns.kinds):
        values = groups[f"value{number}"]
        if values.null_count() < len(matches):
            names = groups.get_column(f"name{number}", default=values.clear(len(matches)))
            for match, name, value in zip(matches, names.to_list(), values.to_list(), strict=True):
                if value is not None:
                    yield match, kind, name, value


def _unescaped(written: str, kind: str) -> str:
    """One spelling for a value, so that it has one fingerprint."""
    if kind == "private-key":
        return _BREAK.sub("\n", written)
    with suppress(ValueError):
        value = unquote(json.loads(f'"{written}"') if "\\" in written else written, errors="strict")
        if value.isprintable() and len(value) >= SHORTEST:
            return value
    return written


def decoded_runs(text: str) -> list[str]:
    """The legible text in each run of base64 or hex."""
    return [plain for run in _ONE_RUN.findall(text) if (plain := _decoded(run))]


def _decoded(run: str) -> str:
    """The legible text in an encoded run. It may be joined to other text, so it is read from every offset."""
    if "%" in run:
        return unquote(run)
    run = _BREAK.sub("", run)
    readings = [bytes.fromhex(part) for start in range(2) for part in _HEX.findall(run, start)]
    if not run.islower() and not run.isupper():
        readings += [from_base64(run[start:]) for start in range(4)]
    return b"\n".join(_LEGIBLE.findall(b"\0".join(readings))).decode()
