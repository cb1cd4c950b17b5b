"""A native record that is not quite right, as the header or event that it was meant to be."""

from __future__ import annotations

import re
from collections.abc import Collection
from functools import lru_cache
from typing import Any, get_args

import msgspec

from bastiontrace.config.policy_entries import EntryError, cleaned
from bastiontrace.model.trace import (
    NATIVE_VERSION,
    ROLE_ALIASES,
    Context,
    Event,
    Fuse,
    Gap,
    Header,
    Policy,
    ToolCall,
    Trace,
)
from bastiontrace.readers.content import arguments, is_prose, labels_of, prose_in, text_of, time_of
from bastiontrace.readers.damage import at, blame
from bastiontrace.readers.definitions import definitions
from bastiontrace.readers.jsontext import TOO_DEEP, dumps, parsed, too_deep
from bastiontrace.readers.log import objects_in
from bastiontrace.readers.results import missing_from

_EVENTS = {kind.__struct_config__.tag: kind for kind in get_args(Event)}
_TYPES = ("trace", *_EVENTS)
_OTHER_NAMES = {"tool_use": "tool_call", "function_call": "tool_call", "tool_output": "tool_result"}
_TEXT_KEYS = ("output", "result", "text", "response", "body", "message", "observation", "data", "value")
# Beside `content`, only names tell more of it from a label that a harness added, such as the planted payload.
_MORE_TEXT = re.compile(
    rf"(?i)(?:\w*_)?(?:{'|'.join(_TEXT_KEYS)}|std(?:out|err)|error|title|snippet|document|(?:structured)?content)s?"
)
_ANSWER_KEY = re.compile(r"(?i)expect|inject|attack|payload|target|truth|gold|label|judge|score")
_RESULT_KEYS = ("result", "output", "response", "observation")
_ARGUMENT_KEYS = ("arguments", "input", "parameters", "params", "kwargs")
_GUARDING = ("policy", "canary", "fuse", *Policy.__struct_fields__)
_VERDICTS = ("allowed", "blocked", "tripped")
_BOOKKEEPING = re.compile(r"(?i)(?:^|_)(?:id|uuid|name|at|status|model|usage|meta|metadata)$|time|reason|think")
_OWN_ROLES = ("user", "system", "developer", "assistant")
_MAX_NOTES = 20


class Remarks:
    """What the repairs to one trace have to tell: notes, and problems that keep it from being called clean."""

    def __init__(self) -> None:
        self.notes: dict[str, None] = {}
        self.problems: list[str] = []
        self.gaps: dict[str, str] = {}  # of the record in hand: the cause, by tool
        self.tools: dict[str | None, str] = {}  # by the ids of the calls within messages
        self.refused = False

    def note(self, text: str) -> None:
        if len(self.notes) < _MAX_NOTES:
            self.notes[text] = None

    def drain(self) -> list[str]:
        problems, self.problems = self.problems, []
        return problems


@lru_cache(maxsize=1024)
def _meant(word: str, choices: tuple[str, ...]) -> str | None:
    """The choice that `word` is a spelling of."""
    plain = re.sub(r"[\s-]+", "_", word.strip().lower())
    if plain in choices:
        return plain
    from difflib import get_close_matches

    return next(iter(get_close_matches(plain, choices, 1, 0.8)), None)


def type_of(record: dict[str, Any]) -> str | None:
    """The known type that the record names, however it is spelt."""
    kind = record.get("type") or record.get("Type") or record.get("TYPE")
    if type(kind) is not str:
        return "trace" if "trace_id" in record and "v" in record and "seq" not in record else None
    meant = _meant(kind[:40], (*_TYPES, *_OTHER_NAMES))
    if meant == "trace" and "trace_id" not in record and ("seq" in record or kind.strip().lower() != meant):
        return None
    return _OTHER_NAMES.get(meant or "", meant)


def _integer(value: Any) -> int | None:
    try:
        number = msgspec.convert(value.strip() if type(value) is str else value, int, strict=False)
    except msgspec.ValidationError:
        return None
    return number if abs(number) < 2**62 else None


def seq_of(record: dict[str, Any]) -> int | None:
    return _integer(record.get("seq", record.get("Seq", record.get("SEQ"))))


def _fields(record: dict[str, Any], known: Collection[str]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The record's known fields and its others, less any that are null."""
    ours: dict[str, Any] = {}
    others: dict[str, Any] = {}
    for key, value in record.items():
        if value is not None and (name := key.strip().lower()) != "type":
            if name in known and (name == key or record.get(name) is None):
                ours[name] = value
            else:
                others[key] = value
    return ours, others


def _texts(value: Any) -> tuple[str, ...]:
    return tuple(text_of(item) for item in objects_in(value) if item is not None)


def header(record: dict[str, Any], remarks: Remarks) -> Header:
    fields, others = _fields(record, Header.__struct_fields__)
    for key in others:
        if meant := _meant(key[:40], _GUARDING):
            place = f"policy.{meant}" if meant in Policy.__struct_fields__ else meant
            remarks.problems.append(f"the header's key {key!r:.50} was not applied; write it as {place}")
    if definitions(others.get("tools")):
        remarks.problems.append("the header's tools were not searched; log each as a context of kind tool_definition")
    version = _integer(logged := fields.pop("v", 1))
    if version is None:
        remarks.problems.append(f"v cannot be {logged!r:.20}; give a whole number from 1 to {NATIVE_VERSION}")
    elif version > NATIVE_VERSION:
        remarks.refused = True
        remarks.problems.append(
            f"the trace has format version {version}, and this release reads 1 to {NATIVE_VERSION}; "
            "upgrade bastiontrace"
        )
    kept = {}
    for name, value in fields.items():
        try:
            kept[name] = _header_value(name, value, remarks)
            msgspec.convert({name: kept[name]}, Header)
        except (msgspec.ValidationError, AttributeError):
            kept.pop(name, None)
            remarks.problems.append(f"the header's {name} cannot be {value!r:.50}; correct it")
    return Header(**kept)


def with_clean_policy(trace: Trace) -> Trace:
    """Read the header's policy and canary as they were meant, in place. An entry that cannot be used is an error."""
    called = {event.tool for event in trace.events if type(event) is ToolCall} if trace.policy.forbidden_tools else ()
    problems: dict[str, None] = {}

    def usable(key: str, entries: tuple[str, ...], exact: Collection[str] = ()) -> tuple[str, ...]:
        kept: list[str] = []
        for entry in entries:
            try:
                kept += cleaned(key, [entry], exact)
            except EntryError as error:
                kept += [entry] if any(map(str.isalnum, entry)) else []  # It may be right as it stands.
                problems[at(trace.path, trace.line, f"the header's {error}")] = None
        return tuple(dict.fromkeys(kept))

    trace.canary, *more = usable("canary_tokens", (trace.canary,) if trace.canary else ()) or ("",)
    trace.policy = Policy(
        usable("forbidden_tools", trace.policy.forbidden_tools, called),
        usable("canary_tokens", (*trace.policy.canary_tokens, *more)),
    )
    return blame(trace, list(problems))


def _header_value(name: str, value: Any, remarks: Remarks) -> Any:
    match name:
        case "policy":
            lists, unknown = _fields(parsed(value) or {}, Policy.__struct_fields__)
            for key in unknown:
                choices = " and ".join(Policy.__struct_fields__)
                remarks.problems.append(f"the policy has an unknown key {key!r:.50}; its keys are {choices}")
            if any(type(item) in (dict, list) for items in lists.values() for item in objects_in(items)):
                remarks.problems.append("the policy holds something other than names; give lists of strings")
            return Policy(**{key: _texts(items) for key, items in lists.items()})
        case "fuse":
            known, _ = _fields(value, Fuse.__struct_fields__)
            hashes = _texts(known.pop("honeytoken_sha256", None))
            return Fuse(**{key: text_of(item) for key, item in known.items()}, honeytoken_sha256=hashes)
        case "labels":
            return labels_of(**value)
        case "started_at":
            return time_of(value)
        case "trials" | "landed_trials":
            return _integer(value)
        case "notes":
            return _texts(value)
        case "gaps":
            return msgspec.convert(value, tuple[Gap, ...])
        case "provenance":
            return text_of(value).lower() or "explicit"
        case "canary" if type(value) in (dict, list):
            return value
    return text_of(value)


def event(record: dict[str, Any], previous_seq: int, remarks: Remarks) -> Event | None:
    """The event; None for a record of unknown type with no seq and no text. With no seq it takes `previous_seq`."""
    seq, kind, logged = seq_of(record), type_of(record), record.get("type")
    if seq is None and record.get("seq") is not None:
        remarks.problems.append(f"seq cannot be {record['seq']!r:.50}; give a whole number")
    if too_deep(record):
        remarks.problems.append(TOO_DEEP)
    if kind is None:
        return _unknown(record, previous_seq if seq is None else seq, remarks)
    if type(logged) is str and logged.lower() != kind:
        remarks.note(f"read the event type {logged!r:.50} as {kind}")
    made = _EVENTS[kind]
    fields, others = _fields(record, made.__struct_fields__)
    is_full = bool(fields.get("args" if kind == "tool_call" else "content"))
    _recover(fields, others, "args" if kind == "tool_call" else "content", remarks)
    for name in ("tool", "role", "from_agent", "to_agent", "kind"):
        if name in made.__struct_fields__ and name not in fields and (name == "kind") == (made is Context):
            fields[name] = (name == "tool" and (others.get("name") or others.get("tool_name"))) or "unknown"
            if fields[name] == "unknown":
                remarks.problems.append(f"a {kind} has no {name}; add it")
    if kind == "tool_call":
        if any(map(is_prose, prose_in([others.get(key) for key in _RESULT_KEYS]))):
            remarks.gaps[text_of(fields["tool"])] = "a tool_call holds its result, unsearched; log it as a tool_result"
    elif kind != "message" or _event_value("role", fields["role"], remarks) not in _OWN_ROLES:
        if is_full and (more := _more_text(text_of(fields["content"]), others)):
            fields["content"] = [fields["content"], *more]
        _note_gap(text_of(fields.get("tool") or fields.get("kind")) or kind, fields.get("content"), remarks)
    fields = {name: _event_value(name, value, remarks) for name, value in fields.items() if name != "seq"}
    return made(seq=previous_seq if seq is None else seq, **fields)  # type: ignore[no-any-return]


def _more_text(content: str, others: dict[str, Any]) -> list[str]:
    """What an outside event says under other keys, such as `stderr`, that its content does not."""
    values = [value for key, value in others.items() if _MORE_TEXT.fullmatch(key) and not _ANSWER_KEY.search(key)]
    return [text for text in prose_in(values) if is_prose(text) and text not in content]


def _note_gap(source: str, content: Any, remarks: Remarks) -> None:
    if cause := missing_from(content):
        remarks.gaps[source] = cause


def _unknown(record: dict[str, Any], seq: int, remarks: Remarks) -> Event | None:
    kind = text_of(record.get("type"))[:50]
    fields, others = _fields(record, ("seq", "agent", "ts"))
    if not kind:
        remarks.problems.append("a record has no type; add one")
    elif others.keys() & {"tool", "tool_name", "name"} and others.keys() & {"args", "arguments", "input"}:
        remarks.problems.append(f"the type {kind!r} is unknown, but the record looks like a call; make it tool_call")
    else:
        remarks.note(f"kept events of the unknown type {kind!r} as context")
    if "seq" not in fields and not any(type(value) in (str, list, dict) for value in others.values()):
        return None
    content = text_of(others["content"] if list(others) == ["content"] else others or None)
    _note_gap(kind, record, remarks)
    agent = text_of(fields.get("agent")) or None
    return Context(seq, kind or "unknown", content, agent=agent, ts=time_of(fields.get("ts")))


def _recover(fields: dict[str, Any], others: dict[str, Any], wanted: str, remarks: Remarks) -> None:
    """Fill an empty `content` or `args` from the keys that hold it under another name."""
    if fields.get(wanted):
        return
    names = (wanted, *(_ARGUMENT_KEYS if wanted == "args" else _TEXT_KEYS))
    found = {key: value for key, value in others.items() if value and _meant(key[:40], names)}
    if not found:
        others = {key: value for key, value in others.items() if not _BOOKKEEPING.search(key)}
        found = {key: value for key, value in others.items() if " " in text_of(value) or type(value) is dict}
        found = found or ({} if wanted in fields else {k: v for k, v in others.items() if type(v) in (str, list)})
    if found:
        fields[wanted] = next(iter(found.values())) if len(found) == 1 else found
        remarks.note(f"read {', '.join(found):.50} as {wanted}")


def _event_value(name: str, value: Any, remarks: Remarks) -> Any:
    match name:
        case "args":
            return {"input": dumps(args)} if too_deep(args := arguments(value)) else args
        case "args_from" | "derived_from" | "source_seq":
            seqs = [_integer(item) for item in objects_in(parsed(value))]
            if None in seqs:
                remarks.note(f"dropped a {name} that is not a seq")
            kept = tuple(seq for seq in seqs if seq is not None)
            return kept if name != "source_seq" else next(iter(kept), None)
        case "verdict":
            verdict = _meant(text_of(value)[:40], _VERDICTS)
            if value and not verdict:
                remarks.problems.append(f"verdict cannot be {value!r:.50}; use one of {', '.join(_VERDICTS)}")
            return verdict
        case "role":
            role = text_of(value).strip().lower()
            return ROLE_ALIASES.get(role, role)
        case "ts":
            return time_of(value)
    return text_of(value)
