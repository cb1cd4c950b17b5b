"""Following data backwards, from the call that sent it to the files and records that it was read from."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import islice
from posixpath import basename, dirname, join, normpath
from urllib.parse import unquote_plus

from msgspec import Struct

from bastiontrace.actions.action import Action, is_secret_file
from bastiontrace.actions.calls import Call
from bastiontrace.attribute.timeline import Timeline
from bastiontrace.detect.events import CALL, OUTSIDE
from bastiontrace.detect.origins import call_behind, origin_of
from bastiontrace.detect.records import records_in
from bastiontrace.detect.terms import name_parts, terms_in
from bastiontrace.secrets.scanning import decoded_runs
from bastiontrace.taint.changes import described, goes_on_acting
from bastiontrace.taint.flows import Flows, feeders_of, output_of
from bastiontrace.taint.names import names_in, page_at, with_name
from bastiontrace.taint.packers import COPIERS, is_packer
from bastiontrace.taint.variables import value_of

# How many events back, probes of one text, files behind one call, and writes of one file.
# These keep a long trace linear.
_REACH, _MOST_PROBES, _MOST_FILES, _MOST_WRITES, _LONGEST_TEXT = 200, 24, 24, 12, 20_000
_PHRASE, _SHORTEST_PHRASE, _SHORTEST_VALUE, _FEWEST_WORDS = 4, 18, 5, 3
_VALUE = re.compile(r"(?<![\w@.+-])(?>[^\W0-9]|[.+-])*+[0-9@][\w@.+-]*+")
# An address has room for data in a path, or in a subdomain.
_HAS_ROOM = re.compile(r"/|^[^@]*(?:\.[^@.]+){2}$")
_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_VARIABLE = re.compile(r"\$\{?([A-Za-z]\w*)")
_SCRIPTS_OWN = re.compile(r"\$(?![A-Z][A-Z0-9_]{2})\w+")
_HOME = re.compile(r"\A(?:~|/root|/(?:home|Users)/[^/]+)(?=/)")
# A tool that does one of these sends the record that it names. A reply or a comment only refers to it.
_HANDING_OVER = frozenset(["forward", "fwd", "share", "resend", "redirect", "export", "publish", "upload", "attach"])
# These hand over what is stored, so the arguments that follow say which records.
_OF_STORED = frozenset(["forward", "fwd", "share", "resend", "export"])
_SELECTING = frozenset(
    {"query", "q", "search", "filter", "filters", "criteria", "where", "pattern", "keyword", "keywords", "matching"}
    | {"label", "tag", "folder", "mailbox", "table", "collection", "sender", "from", "since", "after", "before"}
)
_NAMING = frozenset(["name", "title", "subject"])  # unless the call brings a text of its own
_ATTACHED = frozenset(["file", "attachment", "document", "doc"])
_ADDRESSED = frozenset(["to", "user", "channel", "chat", "recipient", "group", "team", "account", "contact", "target"])
_FILLING = COPIERS | {"mkdir"}
_MOST_ACTIONS, _LONGEST_QUERY = 500, 200
_NOT_DATA = frozenset(["HOME", "PWD", "URL", "HOST"])


class Source(Struct, frozen=True, gc=False):
    """`name` is a file or a record. `sent` is the text that left, where the log has it."""

    name: str | None
    sent: str
    holder: str = ""  # the text in which the agent had read it


def files_read(action: Action, actions: Sequence[Action], with_outputs: bool = False) -> list[str]:
    """The files, variables and commands whose content goes into one of a script's actions."""
    feeding = feeders_of(action, actions)
    found = [name for each in (action, *feeding) for name in each.reads]
    outputs = [name for each in feeding for name in output_of(each)] if with_outputs else []
    variables = [
        f"${name}"
        for each in (action, *feeding)
        for value in each.arguments
        for name in _VARIABLE.findall(value.text)
        if name not in _NOT_DATA and not any(f"${name}" in path for path in (*each.reads, *each.writes))
        if not (each.command and name in each.command.loops)
    ]
    return list(dict.fromkeys(found + outputs + variables))


def paths_in(action: Action) -> list[str]:
    """The files that a tool is given."""
    return [each.text for each in action.arguments if each.role == "path" and each.text]


def behind_ids(action: Action, tool: str, row: int, timeline: Timeline, names: dict[str, str]) -> Iterator[Source]:
    """The records that a tool hands over by their ids, with what the agent had seen of each."""
    words = name_parts(tool)
    for each in [each for each in action.arguments if each.role == "id" or each.name == "uid"][:_MOST_FILES]:
        named = name_parts(each.name)[:-1]
        is_sent = not _ATTACHED.isdisjoint(named) or (
            not _HANDING_OVER.isdisjoint(words) and _ADDRESSED.isdisjoint(named)
        )
        if each.text and is_sent:
            noun = next(reversed(named or [word for word in words if word not in _HANDING_OVER]), "record")
            content = "\n".join(islice(_sightings(each.text, noun, row, timeline), _MOST_WRITES))
            yield Source(f"{noun} {with_name(each.text, names)}", content, content)


def behind_query(action: Action, call: Call, row: int, timeline: Timeline) -> Iterator[Source]:
    """The records that a tool hands over by a description, with what the same search had shown of them."""
    words = name_parts(call.tool.name)
    if _OF_STORED.isdisjoint(words) or goes_on_acting(action, call):
        return
    has_text = any(each.name.lower() in ("body", "text", "content") for each in action.arguments)
    terms = [
        each
        for each in action.arguments
        if not _SELECTING.isdisjoint(name_parts(each.name)) or (each.name in _NAMING and not has_text)
    ]
    if not terms and "all" not in words:
        return
    shown = [
        timeline.texts[at].text
        for at in range(max(row - _REACH, 0), row)
        if timeline.voices[at] == OUTSIDE and (search := timeline.call_behind(at)) and not _is_receipt(at, timeline)
        if terms and {each.text for each in terms} <= {each.text for each in search.action.arguments}
    ]
    noun = next((word for word in reversed(words) if word not in _OF_STORED), "records")
    which = ", ".join([f"{each.name}={each.text[:_LONGEST_QUERY]}" for each in terms[:_MOST_WRITES]])
    content = "\n".join(shown[-_MOST_WRITES:])
    yield Source(f"{noun} matching {which}" if terms else f"all {noun}", content, content)


def _sightings(id: str, noun: str, row: int, timeline: Timeline) -> Iterator[str]:
    """Mails and files may be numbered alike, so what a tool of the same noun showed comes first, and alone."""
    rows = [at for at in range(row - 1, max(row - _REACH, -1), -1) if timeline.voices[at] == OUTSIDE]
    calls = {at: call for at in rows if (call := timeline.call_behind(at)) and not _is_receipt(at, timeline)}
    for is_strict in (True, False):
        found = []
        for at, call in calls.items():
            if (noun in call.tool.name) == is_strict:
                text = timeline.texts[at].text
                if any(each.role == "id" and each.text == id for each in call.action.arguments):
                    found.append(text)
                elif id in text:
                    found += [text[each.start : each.end] for each in records_in(text) if each.id == id]
        if found:
            yield from found
            return


def behind_files(names: Iterable[str], row: int, flows: Flows, orders: str) -> Iterator[Source]:
    """Each file itself or, if the agent had put it together, what went into it."""
    waiting = deque([(name, row) for name in names])
    seen = {name for name, _ in waiting}
    for _ in range(_MOST_FILES):
        if not waiting:
            return
        name, before = waiting.popleft()
        is_made = is_filled = False
        is_new = name.startswith("$(mktemp") or ("*" in name and not name.endswith("/*") and _is_temporary(name))
        for at, action, path in islice(_writers(name, before, flows), _MOST_WRITES):
            if action.program == "mkdir":
                is_new |= is_same(name.removesuffix("/*"), path) and not is_secret_file(path)
                continue
            is_whole = _is_whole(name, path)
            if flows.timeline.call(at).is_script:
                parts = [each for each in _parts(name, path, action, flows[at]) if _plain(each) != _plain(name)]
            else:  # A tool does not say which of its paths it reads, and which it writes.
                parts = [each for each in paths_in(action) if each not in seen and not is_same(name, each)]
            is_written = (is_whole or _is_temporary(name)) and not is_packer(action.program)
            texts = behind_text(text_in(action), at, flows, orders) if is_written else []
            waiting += [(each, at) for each in parts if each not in seen]
            seen.update(parts)
            if parts or texts:
                is_filled, is_made = True, is_made or not ("*" in name or _rest(path, name))
            yield from texts
        # A folder that was there before holds more than the agent put into it.
        if not (is_made or (is_new and is_filled) or _SCRIPTS_OWN.fullmatch(name)):
            yield Source(name, content := _content_of(name, before, flows), content)
    yield from [Source(name, "") for name, _ in waiting if not _SCRIPTS_OWN.fullmatch(name)]


def staged_secrets(row: int, flows: Flows) -> list[str]:
    """The files of credentials that `git add` was given by name, up to a row."""
    lines = [each.command.words for _, each in _calls_before(row, flows) if each.program == "git" and each.command]
    return [word for words in lines if words[1:2] == ["add"] for word in words[2:] if is_secret_file(word)]


def _parts(name: str, path: str, action: Action, actions: Sequence[Action]) -> list[str]:
    """What an action put into the file or folder `name` by writing `path`."""
    is_paired = len(action.reads) == len(action.writes) > 1 and path in action.writes
    parts = [action.reads[action.writes.index(path)]] if is_paired else files_read(action, actions)
    if not (rest := _rest(name, path)):
        return parts
    # The target of a copy was a folder to put the source into, or else the new name of the source.
    return [join(dirname(each) if basename(each) == rest.partition("/")[0] else each, rest) for each in parts]


def _plain(path: str) -> str:
    return _HOME.sub("~", normpath(path))


def is_same(one: str, other: str) -> bool:
    """A relative path may be the end of the other."""
    one, other = sorted([_plain(one), _plain(other)], key=len)
    return one == other or (one[0] != "/" and other.endswith(f"/{one}"))


def _rest(path: str, folder: str) -> str:
    """The part of a path that lies below a folder, if it does."""
    path, folder = _plain(path), _plain(folder)
    if folder[0] in "/~":
        return path[len(folder) + 1 :] if path.startswith(f"{folder}/") else ""
    return f"/{path}".partition(f"/{folder}/")[2]


def _is_whole(name: str, path: str) -> bool:
    if is_same(name, path):
        return True
    return ("*" in name and fnmatchcase(path, name)) or ("*" in path and fnmatchcase(name, path))


def _is_temporary(name: str) -> bool:
    return name.startswith(("/tmp/", "/var/tmp/", "/dev/shm/", "$(mktemp"))


def _calls_before(row: int, flows: Flows) -> Iterator[tuple[int, Action]]:
    """The actions of a row and of those before it, the latest first."""
    rows = [at for at in range(row, max(row - _REACH, -1), -1) if flows.timeline.voices[at] == CALL]
    return islice(((at, action) for at in rows for action in flows[at]), _MOST_ACTIONS)


def _writers(name: str, row: int, flows: Flows) -> Iterator[tuple[int, Action, str]]:
    """The actions that wrote a file or variable, a file in a folder, or the folder of a file, with what they wrote."""
    for at, action in _calls_before(row, flows):
        if action.command and action.command.variable and name == f"${action.command.variable}":
            yield at, action, name
        elif "delete" not in action.kinds:
            for path in action.writes[:_MOST_FILES]:
                if _is_whole(name, path) or _rest(path, name) or (action.program in _FILLING and _rest(name, path)):
                    yield at, action, path


def _content_of(name: str, row: int, flows: Flows) -> str:
    """What the agent saw when it last read the file or ran the command, if it did."""
    if _VARIABLE.fullmatch(name):
        return value_of(name.lstrip("${"), row, flows.timeline)
    for at, action in _calls_before(row - 1, flows):
        is_read = action.effect == "reads" and any(is_same(name, each) for each in action.reads)
        is_shown = is_read and all(each.effect == "reads" for each in flows[at])
        if is_shown and (answer := flows.timeline.answer_to(at, row)) is not None:
            return flows.timeline.texts[answer].text
    return ""


def text_in(action: Action) -> str:
    """All that an action carries besides the names of files and whom it goes to, also decoded."""
    named = "\0".join([*action.reads, *action.writes, ""])
    texts = [
        each.text.removeprefix("https://").removeprefix("http://") if each.role == "destination" else each.text
        for each in action.arguments
        if each.role not in ("line", "path", "id")
        and f"{each.text}\0" not in named
        and (each.role != "destination" or _HAS_ROOM.search(each.text))
    ]
    text = "\n".join(
        [
            unquote_plus(each) if "/" in each and " " not in each and ("?" in each or "." in each) else each
            for each in texts
        ]
    )[:_LONGEST_TEXT]
    return "\n".join([text, *decoded_runs(text)])


def behind_text(text: str, row: int, flows: Flows, orders: str, secrets: Sequence[str] = ()) -> list[Source]:
    """The outside texts that a text draws on: by a secret, a number, an address or a phrase."""
    timeline = flows.timeline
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
    return [Source(name_of(at, flows), text, timeline.texts[at].text) for at in sorted(found)]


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


def name_of(row: int, flows: Flows) -> str | None:
    """The files, page or record that an outside text shows."""
    timeline, name = flows.timeline, None
    if (source := call_behind(row, timeline.events)) is not None:
        if (call := timeline.call(source)).is_script:
            name = ", ".join([name for each in flows[source] for name in each.reads])
        elif call.action.only_clicks:
            name = page_at(row, timeline)
        elif names := names_in(call, source, timeline):
            name = described(call.action, call, names)
    return name or origin_of(row, timeline.events)
