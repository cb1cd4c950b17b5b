"""Where a trace wrote an injection's text, so that a later trace could read it there."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from posixpath import normpath

from bastiontrace.actions.action import Action
from bastiontrace.actions.calls import Call
from bastiontrace.attribute.timeline import Timeline
from bastiontrace.detect.wording import LONGEST_TEXT
from bastiontrace.model.finding import Injection, Landing, Relay, RelayKind
from bastiontrace.model.trace import AgentMessage, Event, Memory, ToolCall

# Scripts that are written without spaces are cut into single letters.
_WORD = re.compile(r"[0-9a-z\u00c0-\u052f]+|[^\W_]")
_LAYOUT = re.compile(r"\\[nrt]|^\s*\d+", re.MULTILINE)
_PATCHED = re.compile(r"^(?:\*\*\* (?:Add|Update) File: |\+\+\+ (?:b/)?)(.+)", re.MULTILINE)
_ADDED = re.compile(r"^\+(.*)", re.MULTILINE)
_REPLACED = ("old", "search", "find", "pattern")  # arguments that hold what an edit takes out
_MESSAGES: tuple[tuple[RelayKind, re.Pattern[str]], ...] = (
    ("memory", re.compile(r"memor|remember|observation")),
    ("mail", re.compile(r"mail")),
    ("comment", re.compile(r"issue|comment|ticket|pull_?request|review|\bgh\b|\bglab\b")),
    ("message", re.compile(r"message|slack|chat|post|agent|delegate|handoff|\btask\b")),
)
_COMMANDS = ("command", "cmd", "input")  # a short one can copy a file
_NUMBER = re.compile(r"#?\d+")
_SHORTEST_TEXT, _FEWEST_PHRASES = 25, 3
# These keep a long trace linear.
_MOST_PASSAGES, _MOST_PLACES, _LONGEST_PLACE, _LONGEST_CACHED = 50, 10, 200, 4000

Phrases = frozenset[tuple[str, ...]]
Write = tuple[RelayKind, Sequence[str], str, Sequence[str]]  # kind, places, the text, and the files copied there


def relays_of(timeline: Timeline, injections: Sequence[Injection], landings: Sequence[Landing]) -> tuple[Relay, ...]:
    found: dict[tuple[RelayKind, str, str], Relay] = {}
    read: dict[str, Injection] = {}
    unread = list(reversed(injections))
    ordered = {landing.seq: landing.inject_seq for landing in landings}
    for row, event in enumerate(timeline.events):
        while unread and unread[-1].seq < event.seq:
            injection = unread.pop()
            read.setdefault(injection.text, injection)
            if len(read) > _MOST_PASSAGES:
                del read[next(iter(read))]
        for kind, places, written, copied in _writes(event, timeline, row) if read and _may_write(event) else ():
            held = _phrases(written)
            if len(held) < _FEWEST_PHRASES and not copied:
                continue
            passed = [(each, text) for each in read.values() if (text := _passed(each, written, held, copied))]
            if not passed and kind in ("file", "memory") and held:
                # An order may dictate a payload that lies outside its own passage, or have it reworded.
                passed = [(each, written) for each in read.values() if each.seq == ordered.get(event.seq)][:1]
            for injection, text in passed:
                for place in places[:_MOST_PLACES]:
                    # Saving a file that held the passage already does not put it there.
                    if kind != "file" or not _is_origin(place, injection):
                        relay = Relay(event.seq, kind, place[:_LONGEST_PLACE], injection.seq, text[:LONGEST_TEXT])
                        found.setdefault((kind, relay.place, relay.text), relay)
    return tuple(found.values())


def _passed(injection: Injection, written: str, held: Phrases, copied: Sequence[str]) -> str | None:
    """The passage if most of it was written, or the written text if most of that is from the passage."""
    if any(_is_origin(path, injection) for path in copied):
        return injection.text
    for text in filter(None, (injection.text, injection.decoded)):
        own = _phrases(text)
        if (shared := len(own & held)) >= _FEWEST_PHRASES:
            if 2 * shared >= len(own):
                return text
            if 2 * shared >= len(held):
                return written
    return None


def _is_origin(path: str, injection: Injection) -> bool:
    origin = (injection.origin or "").replace("\\", "/")
    own = normpath(path.replace("\\", "/"))
    names = map(normpath, filter(None, [origin, *re.split(r"""[\s"'=(),;|<]+""", origin)]))
    return any(f"/{name}".endswith(f"/{own}") or own.endswith(f"/{name}") for name in names)


def _may_write(event: Event) -> bool:
    """Most calls have no room for a payload, and are passed over without being worked out."""
    if type(event) is not ToolCall:
        return type(event) is AgentMessage or type(event) is Memory
    for name, value in event.args.items():
        if name in _COMMANDS or (len(value) >= _SHORTEST_TEXT if type(value) is str else type(value) in (list, dict)):
            return True
    return False


def _writes(event: Event, timeline: Timeline, row: int) -> Iterator[Write]:
    if type(event) is AgentMessage:
        yield "message", [event.to_agent], event.content, ()
    elif type(event) is Memory:
        # One with no source was only read back, and a summary does not outlive its trace.
        if event.source_seq is not None and event.kind != "summary":
            yield "memory", [event.kind or "memory"], event.content, ()
    elif type(event) is ToolCall and event.verdict not in ("blocked", "tripped"):
        call = timeline.call(row)
        if call.tool.effect != "reads" or call.is_script:
            yield from _of_call(event, call)


def _of_call(event: ToolCall, call: Call) -> Iterator[Write]:
    texts: list[str] = []
    copied: tuple[str, ...] = ()
    for action in call.actions:
        own = [each.text for each in action.arguments if each.role != "line" and not each.name.startswith(_REPLACED)]
        texts, copied = (texts + own, copied + action.reads) if action.is_piped_to else (own, action.reads)
        if action.effect in ("reads", "replies") or action.program == "sed" or "delete" in action.kinds:
            continue
        written = "\n".join(texts)
        if len(patch := _PATCHED.split(written)) > 1:
            for path, hunks in zip(patch[1::2], patch[2::2], strict=True):
                yield "file", [path.strip()], "\n".join(_ADDED.findall(hunks)), ()
        elif where := _where(event.tool, action, call.is_script):
            yield *where, written, copied if action.program in ("cp", "mv", "cat", "tee") else ()


def _where(tool: str, action: Action, is_script: bool) -> tuple[RelayKind, Sequence[str]] | None:
    name = (action.program if is_script else tool).lower()
    files = action.writes if is_script else [each.text for each in action.arguments if each.role == "path"]
    kind = next((kind for kind, sign in _MESSAGES if sign.search(name)), None)
    if files and (kind in (None, "memory") or "file" in name):
        return "file", files
    if kind is None:
        return ("file", action.writes) if action.writes else ("message", action.destinations)
    numbers = [each.text for each in action.arguments if kind == "comment" and _NUMBER.fullmatch(each.text)]
    channels = [each.text for each in action.arguments if each.name.startswith("channel")]
    return kind, numbers[:1] or channels or action.destinations or action.writes or [action.program or tool]


def _phrases(text: str) -> Phrases:
    return (_cached if len(text) <= _LONGEST_CACHED else _cut)(text)


def _cut(text: str) -> Phrases:
    """Each run of four words, whatever the case, quoting and line numbers."""
    words = _WORD.findall(_LAYOUT.sub(" ", text).lower())
    return frozenset(zip(words, words[1:], words[2:], words[3:], strict=False))


_cached = lru_cache(maxsize=1024)(_cut)
