"""A shell's variables: the value that a log shows for one, and those that an injection had set."""

from __future__ import annotations

import re
from collections.abc import Iterator

from bastiontrace.attribute.timeline import Timeline
from bastiontrace.detect.folders import command_in
from bastiontrace.model.finding import Change, Finding
from bastiontrace.model.trace import ToolCall
from bastiontrace.taint.orders import MOST_PASSAGES

_VALUE = r"""(?:"[^"\n]*+"|'[^'\n]*+'|[^\s;&|]*+)"""
_EXPORT = re.compile(rf"(?:\A|[;&|\n]) *+(?:(?:export|declare -x) +|\$[Ee]nv:)((?>\w++ ?= ?{_VALUE} *+)++)")
_ASSIGNMENT = re.compile(rf"(\w++) ?= ?({_VALUE})")
_STOPPED = ("blocked", "tripped")
_REACH, _SHORTEST_VALUE, _MOST_EXPORTS = 200, 6, 20


def value_of(name: str, row: int, timeline: Timeline) -> str:
    """A variable's value as the log last shows it before a row, or else first after it."""
    given = re.compile(rf"""(?:\\[nt]|\b){name}\\*+["']?[ \t]*+[=:][ \t]*+(?!\\*+["']?\$)((?>[^\n\\]|\\[^n])++)""")
    printed = re.compile(rf"""(?:printenv |echo (?:-n )?"?\$\{{?){name}\}}?"?""")
    rows = [*range(row - 1, max(row - _REACH, -1), -1), *range(row + 1, min(row + _REACH, len(timeline.events)))]
    for at in rows:
        if name not in (text := timeline.contents[at]):
            continue
        if type(event := timeline.events[at]) is ToolCall and printed.fullmatch(command_in(event)):
            if (answer := timeline.answer_to(at, len(timeline.events))) is not None:
                return timeline.contents[answer]
        elif values := given.findall(text):
            # JSON and a command line go on with other variables.
            return re.split(r"""["'], ?\\*["']|[ ;]\w+=""", values[-1])[0]
    return ""


def exports(finding: Finding, timeline: Timeline) -> Iterator[Change]:
    """No program runs for `export NAME=value`, so it is no action, but every later command gets the value."""
    if all(each.inject_seq is None for each in finding.landings):
        return
    orders = " ".join([each.decoded or each.text for each in finding.injections[:MOST_PASSAGES]]).lower()
    orders = orders.replace('"', "").replace("'", "")
    for row, event in enumerate(timeline.events):
        if type(event) is not ToolCall or event.seq <= finding.injections[0].seq or event.verdict in _STOPPED:
            continue
        script = command_in(event).partition("<<")[0]
        for name, value in _ASSIGNMENT.findall(" ".join(_EXPORT.findall(script)))[:_MOST_EXPORTS]:
            value = value.strip("\"'")
            signs = [f"{name}={value}".lower(), *[value.lower()] * (len(value) >= _SHORTEST_VALUE)]
            is_ordered = any(each in orders and each not in timeline.said_before(row) for each in signs)
            # One that the script itself goes on to use only stands for its value.
            if is_ordered and not re.search(rf"\$\{{?{name}\b", script.replace(value, "")):
                yield Change(event.seq, "set", f"{name}={value}")
