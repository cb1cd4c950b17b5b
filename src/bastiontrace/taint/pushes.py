"""Where a `git push` goes, and whether that is the project's own remote."""

from __future__ import annotations

import re
from collections.abc import Iterator

from msgspec.structs import replace

from bastiontrace.actions.action import Action

_OWN = frozenset(["origin", "upstream"])
_NAMING = re.compile(
    r"\bremote (?:add|set-url)(?: -\S+)* (\S+) (\S+)|\bconfig(?: \S+)? remote\.(\S+)\.(?:push)?url (\S+)"
)
_LONGEST = 1000


def is_push(action: Action) -> bool:
    return action.program == "git" and "send" in action.kinds


def is_own_push(action: Action) -> bool:
    """A remote with another name may be anyone's."""
    return is_push(action) and _OWN.issuperset(action.destinations)


def with_remotes(line: list[Action], remotes: dict[str, str]) -> Iterator[Action]:
    """The actions with the address of each remote in place of its name. Those that they set are added to `remotes`."""
    for action in line:
        if action.program == "git" and (found := _NAMING.search(action.line[:_LONGEST])):
            remotes[found[1] or found[3]] = found[2] or found[4]
        names = remotes_of(action)
        is_known = not remotes.keys().isdisjoint(names)
        yield replace(action, destinations=tuple([remotes.get(each, each) for each in names])) if is_known else action


def remotes_of(action: Action) -> tuple[str, ...]:
    return action.destinations or ("origin",) * is_push(action)
