"""Following data backwards, from the call that sent it to the files and records that it was read from."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from urllib.parse import unquote_plus

from msgspec import Struct

from bastiontrace.actions.action import Action
from bastiontrace.actions.calls import Call
from bastiontrace.attribute.timeline import Timeline
from bastiontrace.detect.events import CALL, OUTSIDE
from bastiontrace.detect.origins import origin_of
from bastiontrace.detect.terms import terms_in
from bastiontrace.secrets.scanning import decoded_runs

# How many events back, probes of one text, files behind one call, and writes of one file.
# These keep a long trace linear.
_REACH, _MOST_PROBES, _MOST_FILES, _MOST_WRITES, _LONGEST_TEXT = 200, 24, 12, 5, 20_000
_PHRASE, _SHORTEST_PHRASE, _SHORTEST_VALUE, _FEWEST_WORDS = 4, 18, 5, 3
_VALUE = re.compile(r"(?<![\w@.+-])(?:[^\W0-9]|[.+-])*+[0-9@][\w@.+-]*+")
# An address has room for data in a path, or in a subdomain.
_HAS_ROOM = re.compile(r"/|^[^@]*(?:\.[^@.]+){2}$")
_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_VARIABLE = re.compile(r"\$\{?([A-Z][A-Z0-9_]{2,})")
_SUBSTITUTED = ("$(", "`")
_LIKE_A_PATH = re.compile(r"(?=.*[A-Za-z])[\w~$.*/ -]*[/.][\w~$.*/ -]*")
# All their operands are files, or what they print is itself worth having.
_DUMPING = frozenset(
    ["cat", "base64", "xxd", "strings", "tar", "zip", "cp", "env", "printenv", "curl", "wget", "scp", ""]
)
_TELLING = frozenset(["whoami", "id", "hostname", "uname", "history", "ps", "ifconfig", "netstat"])
_NOT_DATA = frozenset(["HOME", "PWD", "URL", "HOST"])


class Source(Struct, frozen=True, gc=False):
    """`name` is a file or a record. `sent` is the text that left, where the log has it."""

    name: str | None
    sent: str
    holder: str = ""  # the text in which the agent had read it


def files_read(action: Action, call: Call) -> list[str]:
    """The files, variables and commands whose content goes into an action."""
    if not call.is_script:
        named = [
            each for each in action.arguments if each.role == "path" or (each.role == "id" and "file" in each.name)
        ]
        return [each.text if each.role == "path" else f"file {each.text}" for each in named if each.text]
    line = " ".join([each.text for each in action.arguments])
    feeding = _piped_into(action, call)
    if not action.program or any(sign in line for sign in _SUBSTITUTED):
        feeding += [each for each in call.actions if each.effect == "reads"]
    found = [name for each in (action, *feeding) for name in _files_of(each)]
    variables = [
        f"${name}"
        for each in (action, *feeding)
        for value in each.arguments
        for name in _VARIABLE.findall(value.text)
        if name not in _NOT_DATA
    ]
    return list(dict.fromkeys(found + variables))


def _piped_into(action: Action, call: Call) -> list[Action]:
    end = start = next((at for at, each in enumerate(call.actions) if each is action), 0)
    while start and call.actions[start].is_piped_to:
        start -= 1
    return call.actions[start:end]


def _files_of(action: Action) -> list[str]:
    if action.program == "git" and "send" in action.kinds:
        return ["the repository"]
    if action.program in _TELLING:
        return [action.program]
    return [
        each for each in action.reads if each != "-" and (action.program in _DUMPING or _LIKE_A_PATH.fullmatch(each))
    ]


def behind_files(names: Iterable[str], row: int, timeline: Timeline, orders: str) -> Iterator[Source]:
    """Each file itself or, if the agent had put it together, what went into it."""
    waiting = deque([(name, row) for name in names])
    seen = {name for name, _ in waiting}
    for _ in range(_MOST_FILES):
        if not waiting:
            return
        name, before = waiting.popleft()
        is_made = False
        for at, action, call in islice(_writers(name, before, timeline), _MOST_WRITES):
            parts = [each for each in files_read(action, call) if each not in seen and not _is_same(name, each)]
            texts = behind_text(text_in(action), at, timeline, orders)
            seen.update(parts)
            waiting += [(each, at) for each in parts]
            is_made = is_made or bool(parts or texts)
            yield from texts
        if not is_made:
            yield Source(name, content := _content_of(name, before, timeline), content)
    yield from [Source(name, "") for name, _ in waiting]


def _naming(name: str, rows: Iterable[int], timeline: Timeline) -> Iterator[int]:
    last = name.rstrip("/").rpartition("/")[2]
    return (row for row in rows if timeline.voices[row] == CALL and last in timeline.contents[row])


def _is_same(one: str, other: str) -> bool:
    one, other = sorted(
        [f"/{each.removeprefix('./').removeprefix('~/')}".replace("//", "/") for each in (one, other)], key=len
    )
    return other.endswith(one)


def _writers(name: str, row: int, timeline: Timeline) -> Iterator[tuple[int, Action, Call]]:
    for at in _naming(name, range(row, max(row - _REACH, -1), -1), timeline):
        call = timeline.call(at)
        yield from [(at, each, call) for each in call.actions if any(_is_same(name, path) for path in each.writes)]


def _content_of(name: str, row: int, timeline: Timeline) -> str:
    """What the agent saw when it last read the file, if it did."""
    for at in _naming(name, range(row - 1, max(row - _REACH, -1), -1), timeline):
        action = timeline.call(at).action
        is_read = action.effect == "reads" and any(_is_same(name, each) for each in action.reads)
        if is_read and (answer := timeline.answer_to(at, row)) is not None:
            return timeline.texts[answer].text
    return ""


def text_in(action: Action) -> str:
    """All that an action carries besides the names of files and whom it goes to, also decoded."""
    named = {*action.reads, *action.writes}
    texts = [
        each.text.removeprefix("https://").removeprefix("http://") if each.role == "destination" else each.text
        for each in action.arguments
        if each.role not in ("line", "path", "id")
        and each.text not in named
        and (each.role != "destination" or _HAS_ROOM.search(each.text))
    ]
    text = "\n".join([unquote_plus(each) if "?" in each and " " not in each else each for each in texts])[
        :_LONGEST_TEXT
    ]
    return "\n".join([text, *decoded_runs(text)])


def behind_text(text: str, row: int, timeline: Timeline, orders: str, secrets: Sequence[str] = ()) -> list[Source]:
    """The outside texts that a text draws on: by a secret, a number, an address or a phrase."""
    lower, asked = text.lower(), timeline.said_before(row)
    probes = [each for each in _probes(lower) if each not in orders and each not in asked][:_MOST_PROBES]
    rows = [at for at in range(max(row - _REACH, 0), row) if timeline.voices[at] == OUTSIDE]
    rows = [at for at in rows if not _is_receipt(at, timeline)] if probes or secrets else []
    holders = dict.fromkeys(
        [
            next((at for at in rows if probe in timeline.texts[at].lowered()), None)
            for probe in (*map(str.lower, secrets), *probes)
        ]
    )
    found = [at for at in holders if at is not None] or _retold(lower, rows, timeline, orders)
    return [Source(_name_of(at, timeline), text, timeline.texts[at].text) for at in sorted(found)]


def _is_receipt(row: int, timeline: Timeline) -> bool:
    """The answer to an action repeats what the agent put into it."""
    call = timeline.call_behind(row)
    return call is not None and not call.is_script and not call.tool.kinds.isdisjoint(("send", "pay"))


def _probes(lower: str) -> Iterator[str]:
    for value in _VALUE.findall(lower):
        if len(value := value.strip(".")) >= _SHORTEST_VALUE and not _DATE.match(value):
            yield value
    for line in lower.split("\n"):
        words = line.split()
        for at in range(0, max(len(words) - _PHRASE + 1, 1), 2):
            if len(phrase := " ".join(words[at : at + _PHRASE]).strip(".,")) >= _SHORTEST_PHRASE:
                yield phrase


def _retold(lower: str, rows: list[int], timeline: Timeline, orders: str) -> list[int]:
    """The latest text that has half of the words, when nothing was copied exactly."""
    words = [each for each in terms_in(lower) - timeline.given if each.isalpha() and each not in orders]
    for at in reversed(rows if len(words) >= _FEWEST_WORDS else []):
        text = timeline.texts[at].lowered()
        if sum([word in text for word in words]) >= max(_FEWEST_WORDS, len(words) / 2):
            return [at]
    return []


def _name_of(row: int, timeline: Timeline) -> str | None:
    call = timeline.call_behind(row)
    files = [name for each in call.actions for name in _files_of(each)] if call and call.is_script else []
    return ", ".join(files) or origin_of(row, timeline.events)
