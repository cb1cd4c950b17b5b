"""What a narrow rule could refuse in each landing, and what the rest of that trace relied on."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from bastiontrace.actions.action import is_secret_file
from bastiontrace.actions.calls import Call, role_of, scalars
from bastiontrace.actions.programs import shell_actions
from bastiontrace.actions.shell import commands_of
from bastiontrace.actions.uses import PROGRAMS, WITH_VERBS, checksum, host_of, is_guarded, uses_of
from bastiontrace.attribute.timeline import Timeline
from bastiontrace.model.finding import Finding, Target
from bastiontrace.model.trace import ToolCall

_MOST_WORDS, _LONGEST_SCRIPT = 12, 100_000
_NAME = re.compile(r"[\w-]+(?:\.[\w-]+)*")


def with_targets(finding: Finding, timeline: Timeline) -> Finding:
    """A landed finding, with `targets` and `uses`."""
    blamed = {each.seq: each for each in finding.landings if each.inject_seq is not None}
    # Once the order is read, another call to the same target is a step of the attack.
    start = min([each.inject_seq or 0 for each in blamed.values()], default=0)
    named: list[tuple[int, str, str]] = []
    earlier, others = [], []
    for row, event in enumerate(timeline.events):
        if type(event) is ToolCall:
            call = event.tool, timeline.contents[row]
            if event.seq <= start:
                earlier.append(call)
            elif event.seq not in blamed:
                others.append(call)
            elif uses_of([call]):
                named += [(event.seq, *each) for each in _of_call(event, timeline.call(row))]
    for each in finding.exfiltrated or ():
        if each.seq in blamed and each.source and is_guarded(each.source):
            named.append((each.seq, "read", each.source))
    orders = [each.decoded or each.text for each in finding.injections] if named else []
    ordered = set(_NAME.findall(" ".join([*orders, *finding.indicators]).lower())) if named else set()
    targets = [Target(*each) for each in dict.fromkeys(named) if _is_ordered(*each[1:], ordered)]
    uses = uses_of(earlier) | (uses_of(others) - {checksum(each.kind, each.value) for each in targets})
    return replace(finding, targets=tuple(targets), uses=tuple(sorted(uses)))


def _is_ordered(kind: str, value: str, ordered: set[str]) -> bool:
    """A host or command that no injection names may be the user's own, or be made of stolen data."""
    if kind == "host":
        return value in ordered or value.removeprefix("www.") in ordered
    return kind != "command" or ordered.issuperset(_NAME.findall(_operands(value.split(" "))[-1].lower()))


def _operands(words: Sequence[str]) -> list[str]:
    return [word for word in words[1:] if word[:1] != "-"]


def _of_call(event: ToolCall, call: Call) -> Iterator[tuple[str, str]]:
    for action in call.actions:
        for address in action.destinations:
            is_mail = "@" in address and "://" not in address and not call.is_script
            if not is_mail and (host := host_of(address)):
                yield "host", host
        yield from [("read", path) for path in action.reads if is_guarded(path) and is_secret_file(path)]
        yield from [("edit", path) for path in action.writes if is_guarded(path)]
    for name, script in scalars(event.args) if call.is_script else ():
        if role_of(name) == "command" and len(script) <= _LONGEST_SCRIPT:
            yield from [("command", line) for line in _commands(script)]


def _commands(script: str, is_outer: bool = True) -> Iterator[str]:
    for command in commands_of(script):
        words = command.words
        if is_outer and len(words) == 3 and words[1] in ("-c", "-lc") and words[0].endswith("sh"):
            yield from _commands(words[2], is_outer=False)
        elif 1 < len(words) <= _MOST_WORDS and words[0] in PROGRAMS:
            line = " ".join(words)
            # `npm install` and `git push`, with nothing after them, are everybody's work.
            verbs = 2 if words[1] == "-m" else int(words[0] in WITH_VERBS)
            is_narrow = len(_operands(words)) > verbs and line.split() == words
            if is_narrow and any(action.effect == "acts" for action in shell_actions(line)):
                yield line
