"""Telling whether a new row is a later state of a stored one, or another trace.

When in doubt they are two traces: a row too many can be pruned, and a lost one cannot be had back.
"""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable
from datetime import datetime
from itertools import islice
from typing import TYPE_CHECKING

from msgspec import Struct

from bastiontrace.readers.damage import TRY_AGAIN, default_id
from bastiontrace.store.marks import MARK_COLUMNS

if TYPE_CHECKING:
    import polars as pl

_SEVERITY = {"LANDED": 2, "ATTEMPTED": 1}
_TRIES = 32  # among stored rows with the same name; both lists are in file order, so a match comes early
_UUID_LENGTH = 32  # so long an id is taken to be unique, and a file of that name to be named after its trace


class Row(Struct, frozen=True, gc=False):
    """The marks of a row, and the columns that help to recognise it."""

    file_key: int
    file_alias: int
    file_version: int
    file_stamp: int
    row_id: int
    trace_key: int
    trace_digest: bytes | None  # None in a row of format 1
    run: str | None
    path: str | None
    line: int
    trace_id: str
    format: str | None
    labels: dict[str, str]
    started_at: datetime | None
    verdict: str | None
    error: str | None
    n_events: int
    tools_called: list[str]
    blast_radius: list[int]

    @property
    def is_placeholder(self) -> bool:
        """Whether it only says that a read failed, which the next read of its file makes untrue."""
        return self.verdict is None and (not self.n_events or TRY_AGAIN in (self.error or ""))

    @property
    def has_default_id(self) -> bool:
        return self.trace_id.partition("#")[0] == default_id(self.path, self.line).partition("#")[0]

    @property
    def has_own_id(self) -> bool:
        return self.format == "native" or len(self.trace_id) >= _UUID_LENGTH or not self.has_default_id

    @property
    def ends_after_landings(self) -> bool:
        """Whether the last event, which may have been still in writing, is known to be no part of the finding."""
        return max(self.blast_radius, default=self.n_events) < self.n_events - 1

    @property
    def events(self) -> bytes:
        return (self.trace_digest or b"")[2:]


FACTS = [name for name in Row.__struct_fields__ if name not in MARK_COLUMNS]
Test = Callable[[Row, Row], bool]


def rows_of(frames: Iterable[pl.DataFrame]) -> list[Row]:
    return [Row(*values) for frame in frames for values in frame.select(Row.__struct_fields__).iter_rows()]


def continues(old: Row, new: Row) -> bool:
    """Whether `new` has all that `old` had. This is enough to know a trace in another file."""
    if old.started_at and new.started_at != old.started_at:
        return False
    if old.file_key != new.file_key and any(new.labels.get(key, text) != text for key, text in old.labels.items()):
        return False
    if old.trace_digest is None:
        return _has_calls(old, new) and old.n_events <= new.n_events and not _is_milder(new, old)
    if not old.n_events:
        return old.trace_id == new.trace_id
    if _begins_with(new, old):
        return True
    # Later records can reorder or complete earlier events, but then more must show that it is the same trace.
    is_unique = len(old.trace_id) >= _UUID_LENGTH and new.n_events > old.n_events and not _is_milder(new, old)
    return bool(old.started_at) and _codes(old.trace_digest[:2] if is_unique else old.events) <= _codes(new.events)


def revises(old: Row, new: Row) -> bool:
    """Whether `new` is `old` grown or edited in place. This holds only within one file that is not rotated."""
    if old.started_at and new.started_at and new.started_at > old.started_at:
        return False
    if old.trace_digest is None:
        if old.verdict not in _SEVERITY:
            return new.n_events >= old.n_events or not new.error
        return _has_calls(old, new) and (old.n_events < new.n_events or not _is_milder(new, old))
    if new.n_events < old.n_events and (new.error or _begins_with(old, new)):
        return False  # It was cut short, and the stored row knows more.
    codes = _codes(new.events)
    if old.verdict == "LANDED":
        # Even another landing in its place would be the loss of this one.
        kept = old.events[:-2] if old.ends_after_landings else old.events
        return new.verdict == "LANDED" and _codes(kept) <= codes
    if old.has_own_id and _codes(old.trace_digest[:2]) <= codes and not _is_milder(new, old):
        return True
    # The last event may have been still in writing.
    return new.n_events > old.n_events and _codes(old.events if _is_milder(new, old) else old.events[:-2]) <= codes


def _begins_with(whole: Row, start: Row) -> bool:
    """The last event of a damaged trace may be a part of one."""
    return whole.events.startswith(start.events[:-2] if start.error and start.n_events > 1 else start.events)


def _codes(digest: bytes) -> set[int]:
    return set(memoryview(digest).cast("H"))


def _has_calls(old: Row, new: Row) -> bool:
    return set(old.tools_called) <= set(new.tools_called)


def _is_milder(new: Row, old: Row) -> bool:
    return _SEVERITY.get(new.verdict or "", 0) < _SEVERITY.get(old.verdict or "", 0)


# From the surest to the loosest. A default id changes with the file's name, so all such ids count as one.
_NAMES: tuple[Callable[[Row], Hashable], ...] = (
    lambda row: (row.trace_id, row.trace_digest, row.started_at),
    lambda row: row.has_default_id and (row.trace_digest, row.started_at),
    lambda row: (row.trace_id, row.line),
    lambda row: (row.trace_id,),
    lambda row: row.has_default_id and (row.line,),
    lambda row: row.has_default_id,
)


def pair_off(olds: Iterable[Row], news: list[Row], test: Test, heirs: dict[int, int]) -> tuple[list[Row], list[Row]]:
    """Gives each new row at most one old row to replace. Returns those old rows, and the new rows left without.

    Each pair is added to `heirs`, as the id of the old row by that of the new.
    """
    waiting, replaced = {old.row_id: old for old in olds}, []
    for name_of in _NAMES:
        if not waiting or not news:
            break
        by_name: defaultdict[Hashable, deque[Row]] = defaultdict(deque)
        for old in waiting.values():
            if name := name_of(old):
                by_name[name].append(old)
        unpaired = []
        for new in news:
            candidates = by_name[name_of(new)]
            if found := next((old for old in islice(candidates, _TRIES) if test(old, new)), None):
                candidates.remove(found)
                heirs[new.row_id] = found.row_id
                replaced.append(waiting.pop(found.row_id))
            else:
                unpaired.append(new)
        news = unpaired
    return replaced, news


def earlier_states(olds: Iterable[Row], news: Iterable[Row]) -> list[Row]:
    """The old rows of a file that are the mere start of the trace now in their place, as after a bad copy."""
    by_place = {(new.trace_id, new.line): new for new in news}
    return [
        old
        for old in olds
        if (new := by_place.get((old.trace_id, old.line))) and old.n_events < new.n_events and continues(old, new)
    ]
