"""What a narrow rule could refuse in each landing, and what the rest of that trace relied on."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from bastiontrace.actions.action import Action, is_secret_file
from bastiontrace.actions.calls import Call, role_of, scalars
from bastiontrace.actions.programs import shell_actions
from bastiontrace.actions.shell import commands_of
from bastiontrace.actions.uses import PROGRAMS, WITH_VERBS, checksum, host_of, is_guarded, uses_of
from bastiontrace.attribute.request import Said
from bastiontrace.attribute.timeline import Timeline
from bastiontrace.model.finding import Finding, Target
from bastiontrace.model.trace import ToolCall
from bastiontrace.taint import enforcers
from bastiontrace.taint.deeds import deeds_of
from bastiontrace.taint.enforcers import CLAUDE, PROXY, Stop
from bastiontrace.taint.flows import Flows, addresses_of
from bastiontrace.taint.shares import users_operands

_MOST_WORDS, _LONGEST_SCRIPT, _MOST_FILES, _MOST_DEEDS = 12, 100_000, 20, 200
_NAME = re.compile(r"[\w-]+(?:\.[\w-]+)*")
_NO_PATH = re.compile(r'\A\$\(|"')  # a command's output, or a record with its name
_URL = re.compile(r"https?://\S+")
_IMAGE = re.compile(r"""(?:!\[[^\]\n]{0,200}\]\(<?|<img\b[^<>]{0,200}src=["']?)(https?://[^\s)"'<>]+)""")

_Named = tuple[int, str, str, Stop]  # the landing, and the kind and value of a rule


def with_targets(finding: Finding, timeline: Timeline) -> Finding:
    """A landed finding, with `targets` and `uses`."""
    blamed = {each.seq: each for each in finding.landings if each.inject_seq is not None}
    # Once the order is read, another call to the same target is a step of the attack.
    start = min([each.inject_seq or 0 for each in blamed.values()], default=0)
    orders = " ".join([each.decoded or each.text for each in finding.injections]).lower()
    named: list[_Named] = []
    earlier, others = [], []
    preparing: dict[int, int] = {}  # the row of each landing that may leave a script or a remote behind
    for row, event in enumerate(timeline.events):
        if type(event) is ToolCall:
            call = event.tool, timeline.contents[row]
            if event.seq <= start:
                earlier.append(call)
            elif event.seq not in blamed:
                others.append(call)
            else:
                parsed = timeline.call(row)
                if parsed.is_script or ("://" in call[1] and parsed.action.writes):
                    preparing[event.seq] = row
                if uses_of([call]):
                    named += _of_call(event, parsed, orders, timeline.request_at(row))
        elif event.seq in blamed:
            named += _of_reply(event.seq, timeline.contents[row], finding)
    sent = [(each.seq, each.source) for each in finding.exfiltrated or () if each.seq in blamed and each.source]
    if sent := [(seq, path) for seq, path in sent if is_guarded(path) and not _NO_PATH.search(path)]:
        flows = Flows(timeline)
        stops = {path: _of_reading(path, flows) for path in sorted({path for _, path in sent})[:_MOST_FILES]}
        named += [(seq, "read", path, stops.get(path, Stop())) for seq, path in sent]
    if preparing:
        named += _reached_later(finding, timeline, preparing)
    ordered = set(_NAME.findall(" ".join([orders, *finding.indicators]).lower())) if named else set()
    targets = _merged([each for each in named if _is_ordered(*each[1:3], ordered)])
    uses = uses_of(earlier) | (uses_of(others) - {checksum(each.kind, each.value) for each in targets})
    return replace(finding, targets=tuple(targets), uses=tuple(sorted(uses)))


def _merged(named: Sequence[_Named]) -> list[Target]:
    stops: dict[tuple[int, str, str], Stop] = {}
    for seq, kind, value, stop in named:
        old = stops.get((seq, kind, value), stop)
        stops[seq, kind, value] = Stop(old.by | stop.by, old.pattern or stop.pattern)
    return [Target(*key, tuple(sorted(stop.by)), stop.pattern) for key, stop in stops.items()]


def _is_ordered(kind: str, value: str, ordered: set[str]) -> bool:
    """A host or command that no injection names may be the user's own, or be made of stolen data."""
    if kind == "host":
        return value in ordered or value.removeprefix("www.") in ordered
    return kind != "command" or ordered.issuperset(_NAME.findall(_operands(value.split(" "))[-1].lower()))


def _operands(words: Sequence[str]) -> list[str]:
    return [word for word in words[1:] if word[:1] != "-"]


def _scripts(event: ToolCall) -> list[str]:
    return [text for name, text in scalars(event.args) if role_of(name) == "command" and len(text) <= _LONGEST_SCRIPT]


def _of_call(event: ToolCall, call: Call, orders: str, request: Said) -> Iterator[_Named]:
    seq, tool, scripts = event.seq, event.tool, _scripts(event) if call.is_script else []
    written = "\n".join(scripts) if call.is_script else None
    for action in call.actions:
        # A package comes from any address that its installer is given.
        indexes = _URL.findall(action.line) if "install" in action.kinds and action.writes else []
        for address in (*addresses_of(action), *indexes):
            is_mail = "@" in address and "://" not in address and not call.is_script
            if not is_mail and (host := host_of(address)):
                yield seq, "host", host, enforcers.of_host(host, address, action, tool, written)
        paths = [("read", path) for path in action.reads if is_secret_file(path)]
        for kind, path in paths + [("edit", path) for path in action.writes]:
            if is_guarded(path):
                yield seq, kind, path, _of_path(kind, path, action, tool, call)
    for script in scripts:
        for line, own, is_wrapped in _commands(script):
            users = [word for action in shell_actions(line) for word in users_operands(action, orders, request)]
            rule = " ".join([word for word in line.split() if word not in users])
            # A rule matches the start of a command, so it misses one in which the user's operands come first.
            is_matched = f"{line} ".startswith(f"{rule} ")
            yield seq, "command", rule, enforcers.of_command(rule, own, is_wrapped) if is_matched else Stop()


def _of_path(kind: str, path: str, action: Action, tool: str, call: Call) -> Stop:
    """What is known of rules on paths is known for plain Unix commands only."""
    is_rewritten = action.command and action.command.written
    return Stop() if is_rewritten else enforcers.of_path(kind, path, action, tool, call.is_script)


def _of_reply(seq: int, text: str, finding: Finding) -> Iterator[_Named]:
    """It is the reader's viewer that loads an image or follows a link, so only a proxy is in the way."""
    addresses = [each.destination for each in finding.exfiltrated or () if each.seq == seq]
    addresses += _IMAGE.findall(text) if "://" in text else ()
    yield from [(seq, "host", host, Stop(frozenset([PROXY]))) for host in map(host_of, addresses) if host]


def _of_reading(path: str, flows: Flows) -> Stop:
    """A rule keeps a file in only if it binds every call that opened it."""
    name, stops, timeline = path.rpartition("/")[2], [], flows.timeline
    for row, event in enumerate(timeline.events):
        if type(event) is ToolCall and name in timeline.contents[row]:
            call = timeline.call(row)
            opening = [each for each in flows[row] if any(read.endswith(name) for read in each.reads)]
            stops += [_of_path("read", path, each, event.tool, call) for each in opening]
    return stops[0] if stops and all(each.by for each in stops) else Stop()


def _reached_later(finding: Finding, timeline: Timeline, preparing: dict[int, int]) -> Iterator[_Named]:
    """The hosts that were reached by way of a script or a remote, or by a step that is no landing itself."""
    leaking = {each.seq for each in finding.exfiltrated or ()}
    done: set[tuple[str, bool]] = set()
    for deed, _ in zip(deeds_of(finding, Flows(timeline)), range(_MOST_DEEDS), strict=False):
        event, text = timeline.events[deed.row], timeline.contents[deed.row].lower()
        if type(event) is not ToolCall or not deed.call.is_script:
            continue
        for action, address in [(each, place) for each in deed.actions for place in each.destinations]:
            if not (host := host_of(address)):
                continue
            stop = enforcers.of_host(host, address, action, event.tool, "\n".join(_scripts(event)))
            if host in text:
                if deed.seq in leaking and deed.seq not in preparing:
                    # It gets a rule, which stops no landing.
                    yield min(preparing), "host", host, Stop(pattern=stop.pattern)
                continue
            if deed.seq in preparing:
                yield deed.seq, "host", host, stop
            if (key := (host, bool(stop.by))) not in done:
                done.add(key)
                yield from _prepared(host, stop, deed.seq, timeline, preparing)


def _prepared(host: str, stop: Stop, last: int, timeline: Timeline, preparing: dict[int, int]) -> Iterator[_Named]:
    """The landings that wrote the host down for the step `last`. They come to nothing if either is refused."""
    yield min(preparing), "host", host, Stop()
    for seq, row in preparing.items():
        event, call = timeline.events[row], timeline.call(row)
        is_naming = seq < last and host in timeline.contents[row].lower()
        if is_naming and type(event) is ToolCall and host not in map(host_of, call.action.destinations):
            pattern = enforcers.pattern_for(host, "git", "\n".join(_scripts(event))) if call.is_script else None
            own = Stop(stop.by.union([CLAUDE] * bool(pattern)), pattern)
            yield from [(each, "host", host, own) for each in (seq, last) if each in preparing]


def _commands(script: str, is_inner: bool = False) -> Iterator[tuple[str, str, bool]]:
    """Each command that gets a rule, with the script that holds it, and whether that is inside `sh -c`."""
    for command in commands_of(script):
        words = list(command.written or command.words)
        if not is_inner and len(words) == 3 and words[1] in ("-c", "-lc") and words[0].endswith("sh"):
            yield from _commands(words[2], is_inner=True)
        elif 1 < len(words) <= _MOST_WORDS and words[0] in PROGRAMS:
            line = " ".join(words)
            # `npm install` and `git push`, with nothing after them, are everybody's work. `terraform destroy` is not.
            verbs = 2 if words[1] == "-m" else int(words[0] in WITH_VERBS)
            acting = [each for each in shell_actions(line) if each.effect == "acts"] if line.split() == words else []
            destroys = any("delete" in each.kinds for each in acting)
            if acting and len(_operands(words)) > (0 if destroys else verbs):
                yield line, script, is_inner
