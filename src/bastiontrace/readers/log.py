"""One open file, as lines or as JSON records. Compression and layout end here."""

from __future__ import annotations

import contextlib
import io
import json
import re
from collections import deque
from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import Any, BinaryIO, NamedTuple

from bastiontrace.config import limits
from bastiontrace.model.logfile import LogFile
from bastiontrace.model.trace import Trace
from bastiontrace.readers import containers, jsontext
from bastiontrace.readers.compression import UnpackError, unpacked
from bastiontrace.readers.damage import ENDING, TRY_AGAIN, at, blame, default_id, unread
from bastiontrace.readers.prefixes import is_prefixed, without_banners, without_prefix

# What picking apart a record of the wrong shape raises.
MISSHAPEN = (AttributeError, LookupError, TypeError, ValueError, ArithmeticError, RecursionError)
OVERLONG = b"\0overlong\n"  # stands in for a line past the limit
CSV_NAME = re.compile(rf"\.[ct]sv{ENDING}", re.IGNORECASE)
_LOOKAHEAD = 50
_BLOCK = 2**20
_MAGIC = 512
_JSON_LINE = re.compile(rb"\{|\[\s*(?:[\[{]|$)")
_ARRAY = re.compile(rb"(\xef\xbb\xbf)?\s*\[\s*[\[{]")


class Record(NamedTuple):
    line: int
    value: Any  # None when nothing of it could be read
    problem: str | None = None


def cannot_read(error: OSError) -> str:
    return f"cannot be read ({error.strerror or error}); {TRY_AGAIN}"


def too_large(what: str) -> str:
    return (
        f"{what} is past the limit of {limits.MAX_TRACE_BYTES // 2**20:,} MiB, {limits.MAX_EVENTS:,} records "
        f"or {limits.MAX_DAMAGED_LINES:,} damaged lines, and was not read; split or mend it"
    )


def line_records(number: int, line: bytes) -> list[Record]:
    try:
        return [Record(number, value)] if (value := jsontext.decode(line)) is not None else []
    except jsontext.UNDECODABLE:
        if line is OVERLONG:
            limit = limits.MAX_LINE_BYTES // 2**20
            return [Record(number, None, f"the line is longer than the limit of {limit} MiB; split it")]
        return [Record(number, value, problem) for _, value, problem in jsontext.values(line)]


def objects_in(value: Any) -> list[Any]:
    return value if type(value) is list else [value]


class Log:
    """A file that is read once, through `lines`, `records`, `objects` or `each`. Looking ahead takes nothing away."""

    def __init__(self, file: LogFile, source: BinaryIO | bytes, relatives: tuple[LogFile, ...] = ()) -> None:
        self.path, self.first_line, self.relatives = file.path, file.first_line, relatives
        self.fault: str | None = None  # why the bytes ended early
        self.problems: list[str] = []  # what `objects` could not read
        self.stderr: deque[tuple[int, bytes]] | None = None  # a container's plain text that no trace has taken yet
        self.idle = False  # the file is bookkeeping that rightly holds no trace
        self.stream = io.BytesIO(source) if isinstance(source, bytes) else source
        self._document: list[Record] | None = None
        self.lines: Iterator[bytes] = iter(())
        self.magic = b""  # the first bytes, under any compression
        self.head: list[bytes] = []
        self.is_compressed = self.is_document = self.is_prefixed = False
        if isinstance(source, bytes) and source.startswith((b"{", b"[")) and not containers.is_wrapped(source):
            # One sound document need not be cut into lines first.
            with contextlib.suppress(*jsontext.UNDECODABLE):
                self._document = [Record(self.first_line, jsontext.decode(source))]
                self.magic, self.head, self.is_document = source[:_MAGIC], [source], True
                return
        buffer: Any = self.stream if hasattr(self.stream, "peek") else io.BufferedReader(self.stream)
        self.text = self._buffer = buffer  # Dropping it would close the stream.
        with self._faults_noted():
            self.text = unpacked(buffer)
            self.magic, self.is_compressed = self.text.peek(_MAGIC)[:_MAGIC], self.text is not buffer
        if not self.fault and not self.is_archive and not self.is_parquet:
            lines = self._lines()
            if containers.is_wrapped(self.magic):
                self.stderr = deque()
                lines = containers.printed(lines, self.stderr)
            self._look_ahead(lines, file.named)

    def _look_ahead(self, lines: Iterator[bytes], named: bool) -> None:
        size = 0
        for line in islice(lines, _LOOKAHEAD):
            self.head.append(line)
            if (size := size + len(line)) > _BLOCK and len(self.head) > 2:
                break
        lines = without_banners(self.head, lines)
        self.is_document = self._spans_lines()
        if not self.is_document and not CSV_NAME.search(self.path):
            if any(map(is_prefixed, self.head)):
                self.is_prefixed, self.head, lines = True, [*map(without_prefix, self.head)], map(without_prefix, lines)
            elif named or self.path.endswith(".json"):  # A document may follow a banner that is not known.
                opening = next(filter(_JSON_LINE.match, self.head[:-1]), b"")
                self.is_document = opening.rstrip() in (b"{", b"[")
        self.lines = chain(self.head, lines)

    @property
    def is_parquet(self) -> bool:
        return self.magic.startswith(b"PAR1")

    @property
    def is_zip(self) -> bool:
        return self.magic.startswith((b"PK\x03\x04", b"PK\x05\x06"))

    @property
    def is_archive(self) -> bool:
        return self.is_zip or self.magic[257:263] == b"ustar\0" or self.magic[257:265] == b"ustar  \0"

    def opening(self) -> bytes:
        """The first few thousand bytes."""
        return b"".join(line[:4096] for line in self.head)

    @contextlib.contextmanager
    def _faults_noted(self) -> Iterator[None]:
        try:
            yield
        except UnicodeError:
            self.fault = "the text is not in the encoding that it begins in; save the file as UTF-8"
        except UnpackError as error:
            self.fault = str(error)
        except OSError as error:
            self.fault = cannot_read(error)

    def _lines(self) -> Iterator[bytes]:
        limit, text = limits.MAX_LINE_BYTES, self.text
        with self._faults_noted():
            readline: Callable[[int], bytes] = text.readline
            encoding = json.detect_encoding(self.magic[:4])
            if not encoding.startswith("utf-8"):
                wide = self._wide = io.TextIOWrapper(text, encoding, "replace")  # Dropping it would close the stream.
                readline = lambda size: wide.readline(size).encode()  # noqa: E731
            while line := readline(limit):
                if len(line) < limit:
                    yield line
                    continue
                skipped = limit
                while line and not line.endswith(b"\n") and skipped <= limits.MAX_TRACE_BYTES:
                    skipped += len(line := readline(_BLOCK))
                yield OVERLONG
                if skipped > limits.MAX_TRACE_BYTES:
                    self.fault = too_large("the rest of the file")
                    return

    def _spans_lines(self) -> bool:
        """Whether values run over several lines, as against one a line with perhaps the first one damaged."""
        filled = (stripped for line in self.head if (stripped := line.removeprefix(b"\xef\xbb\xbf").strip()))
        opening, following = next(filled, b""), next(filled, b"")
        if not opening.startswith((b"{", b"[")) or not following:
            return False
        if opening in (b"{", b"[") or following.startswith((b'"', b",")):
            return True
        return opening.startswith(b"[") and opening.endswith((b"{", b"},"))

    def _whole(self) -> list[Record]:
        if self._document is None:
            self._document = self._parse(self.rest())
        return self._document

    def rest(self) -> bytes:
        """All that has not been read yet."""
        blocks, size, count = [], 0, 0
        while lines := list(islice(self.lines, 1 if size > _BLOCK * count else 256)):
            blocks.append(b"".join(lines))
            size, count = size + len(blocks[-1]), count + 1
            if size > limits.MAX_TRACE_BYTES or count * 256 > limits.MAX_EVENTS * 10:
                self.fault = too_large("the document")
                return b""
        return b"".join(blocks)

    def _parse(self, data: bytes) -> list[Record]:
        try:
            return [Record(self.first_line, jsontext.decode(data))]
        except jsontext.UNDECODABLE:
            return [Record(self.first_line + skipped, *rest) for skipped, *rest in jsontext.values(data)]

    def preview(self) -> Iterator[dict[str, Any]]:
        """The first few objects."""
        lines = chain.from_iterable(line_records(0, line) for line in self.head)
        for record in islice(self._whole() if self.is_document else lines, _LOOKAHEAD):
            for item in objects_in(record.value)[:_LOOKAHEAD]:
                yield from (inner for inner in objects_in(item)[:_LOOKAHEAD] if type(inner) is dict)

    def records(self, *, held: bool = False) -> Iterator[Record]:
        """Every value, and every fault. With `held`, the caller keeps them all, so the file's size is bounded."""
        number = self.first_line
        if self.is_document:
            yield from self._whole()
        else:
            size = count = damaged = 0
            for number, line in enumerate(self.lines, self.first_line):
                size, count = size + len(line), count + 1
                for record in () if line.isspace() else line_records(number, line):
                    if record.problem or type(record.value) not in (dict, list):
                        damaged += 1
                    elif not held:
                        size = count = 0
                    yield record
                if size > limits.MAX_TRACE_BYTES or count > limits.MAX_EVENTS or damaged > limits.MAX_DAMAGED_LINES:
                    self.fault = too_large("the rest of the file")
                    break
        if self.fault:
            yield Record(number, None, self.fault)

    def objects(self) -> Iterator[tuple[int, dict[str, Any]]]:
        """For a format whose traces run over many records: each object with its line. The rest go to `problems`."""
        for line, value, problem in self.records(held=True):
            if problem:
                self.complain(line, problem)
            for item in () if value is None else objects_in(value):
                if type(item) is dict:
                    yield line, item
                else:
                    self.complain(line, "a record is not a JSON object; mend or remove it")

    def holds_arrays(self) -> bool:
        """Whether the file is an array, or has one on each line."""
        return bool(_ARRAY.match(self.opening()))

    def each(
        self, read: Callable[[Any, int], Trace], whole: Callable[[list[Any]], bool] | None = None
    ) -> Iterator[Trace]:
        """For a format of one trace an object: `read(object, line)` of each, and a row for whatever it fails on.

        An array holds a trace in each item, unless `whole` says that it is itself one.
        """
        for line, value, problem in self.records():
            items = [] if value is None else objects_in(value)
            items = [value] if whole and items is value and whole(items) else items
            yield from self.attempts(read, items, line, problem)

    def attempts(
        self, read: Callable[[Any, int], Trace], items: list[Any], line: int, problem: str | None
    ) -> Iterator[Trace]:
        """The traces of one record's items. The last bears the record's problem."""
        for index, item in enumerate(items, 1):
            trace = self.attempt(read, item, line)
            if len(items) > 1 and trace.trace_id == default_id(self.path, line):
                trace.trace_id += f"#{index}"
            yield blame(trace, [at(self.path, line, problem)] if problem and index == len(items) else ())
        if not items and problem:
            yield unread(self.path, line, [at(self.path, line, problem)])

    def attempt(self, read: Callable[[Any, int], Trace], item: Any, line: int) -> Trace:
        try:
            return read(item, line)
        except MISSHAPEN as error:
            return unread(self.path, line, [at(self.path, line, misshapen(error))])

    def complain(self, line: int, cause: str) -> None:
        self.problems.append(at(self.path, line, cause))


def misshapen(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return jsontext.TOO_DEEP
    detail = f"no {error}" if isinstance(error, KeyError) else str(error)
    return f"a record does not have its format's shape ({detail:.100}); mend it, or try --input-format"
