"""Where a batch puts its findings, whatever the kind of store."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from bastiontrace.config.settings import Settings
from bastiontrace.errors import BastionError
from bastiontrace.model.finding import Finding
from bastiontrace.readers.chunks import Chunk, Piece, Unit
from bastiontrace.store import layout
from bastiontrace.store.summary import COLUMNS, Summary

if TYPE_CHECKING:
    import polars as pl

    from bastiontrace.store.database import Database
    from bastiontrace.store.finding_ids import FindingIds
    from bastiontrace.store.parquet_folder import Folder

    Keep = Callable[[pl.DataFrame], None]


@contextmanager
def open_destination(
    out: str | None, inputs: Sequence[str], settings: Settings, keep: Keep | None
) -> Iterator[Fresh | Gathering]:
    """`keep` is handed the findings of every input, a frame at a time."""
    try:
        if out is None:
            yield Fresh(keep)
        elif layout.is_parquet(out):
            from bastiontrace.store import parquet_file, renumbering

            frames: list[pl.DataFrame] = []
            changed_ids: dict[str, str] = {}
            with parquet_file.replacing(out, settings.fingerprint(), changed_ids) as (append, exists):
                yield (fresh := Fresh(append, frames.append if keep else None))
                if exists and not (summary := fresh.summary()).anything_read:
                    raise BastionError(f"nothing could be read, so {out} is left as it was: {summary.errors[0]}")
            if keep:
                for frame in frames:
                    keep(renumbering.renumbered(frame, changed_ids))
        elif layout.is_database(out):
            from bastiontrace.store import database

            with database.gathering(out, settings) as opened:
                yield Gathering(opened, out, inputs, settings, keep)
        else:
            from bastiontrace.store import parquet_folder

            with parquet_folder.gathering(out, settings) as folder:
                yield Gathering(folder, out, inputs, settings, keep)
    except OSError as error:
        raise BastionError(
            f"{out or 'findings'}: cannot write: {error.strerror or error}; what was stored before is intact, "
            "so check the path, permissions and free space, then run again"
        ) from None


class Fresh:
    """Starts from nothing: a single file, or memory."""

    stage = None

    def __init__(self, *takers: Keep | None) -> None:
        from bastiontrace.store.finding_ids import FindingIds

        self._ids = FindingIds()
        self._takers = [taker for taker in takers if taker]
        self._summary = Summary()

    def to_do(self, units: Iterator[Unit], _on_skip: Callable[[int], None]) -> Iterator[Unit]:
        return units

    def add(self, _chunk: Chunk, pieces: Iterable[Piece]) -> None:
        for findings in _findings(pieces, self._summary):
            assert not isinstance(findings, str)
            findings = self._ids.in_frame(findings)
            for take in self._takers:
                take(findings)
            self._summary.add(findings)

    def summary(self) -> Summary:
        return self._summary

    def prune(self) -> None:
        """Nothing older is kept."""


class Gathering:
    """Adds to what a folder or database holds, a chunk at a time, so that an interrupted batch keeps its work."""

    def __init__(
        self, store: Folder | Database, out: str, inputs: Sequence[str], settings: Settings, keep: Keep | None
    ) -> None:
        from bastiontrace.store.ledger import Ledger
        from bastiontrace.store.places import Places
        from bastiontrace.store.replacement import Replacement

        self._store, self._keep = store, keep
        places = Places(out, inputs, settings)
        self._ledger = Ledger(store.entries(), places, settings)
        self._replacement = Replacement(store, self._ledger, places)
        self._summary = Summary()
        self._ids: FindingIds | None = None  # not loaded until there is something to add
        self._uncommitted: list[pl.DataFrame] = []
        self.stage = store.stage
        self.to_do = self._ledger.to_do

    def add(self, chunk: Chunk, pieces: Iterable[Piece]) -> None:
        from bastiontrace.store.finding_ids import COLUMNS, FindingIds

        self._ids = self._ids or FindingIds(self._store.rows(_all, COLUMNS, with_marks=True))
        for findings in _findings(pieces, self._summary):
            self._store.add(findings)
            self._replacement.note_rows(findings)
            self._uncommitted.append(self._store.columns_of(findings, COLUMNS)[[*COLUMNS, "row_id"]])
        marks = [unit.mark for unit in chunk if unit.mark]
        self._replacement.note_files(marks)
        # A large file's old rows give way to all of its slices at once.
        if not (marks[-1].more and (marks[-1].key in self._ledger.reread or marks[-1].replaces)):
            self._commit(self._ids)

    def _commit(self, ids: FindingIds) -> None:
        import polars as pl

        replaced = self._replacement.take_replaced()
        if self._uncommitted:
            rows, self._uncommitted = pl.concat(self._uncommitted), []
            if changes := ids.changes(rows, replaced, self._replacement.heirs):
                row_ids = rows["row_id"].to_list()
                self._store.set_finding_ids({row_ids[at]: id for at, id in changes.items()})
        self._store.commit(replaced)

    def summary(self) -> Summary:
        """Read back from the store, so that a skipped file counts as it did when it was analysed."""
        columns = list(Finding.__struct_fields__) if self._keep else COLUMNS
        for findings in self._store.rows(self._ledger.test_of_inputs(), columns):
            self._summary.add(findings)
            if self._keep:
                self._keep(findings)
        self._summary.unchanged = self._ledger.unchanged
        return self._summary

    def prune(self) -> None:
        row_ids = list(self._replacement.prunable())
        self._store.commit(row_ids)
        self._summary.pruned = len(row_ids)


def _all(marks: pl.DataFrame) -> pl.Series:
    return marks["file_key"].is_not_null()


def _findings(pieces: Iterable[Piece], summary: Summary) -> Iterator[pl.DataFrame | str]:
    for piece in pieces:
        summary.passed_over_paths += piece.passed_over
        if piece.findings is not None:
            yield piece.findings
