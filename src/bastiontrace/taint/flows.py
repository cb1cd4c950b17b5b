"""The programs of each call as data flows through them: what each takes in and puts out, and which feed which."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from bastiontrace.actions.action import Action
from bastiontrace.actions.uses import WITH_VERBS, host_of
from bastiontrace.attribute.timeline import Timeline
from bastiontrace.detect.folders import folder_of, located
from bastiontrace.secrets.printers import prints_credential
from bastiontrace.taint.packers import downloaded, files_of, filtered
from bastiontrace.taint.pushes import is_push

_LIKE_A_PATH = re.compile(r"(?=.*[A-Za-z])[\w~$.*/ -]*[/.][\w~$.*/ -]*")
# All their operands are files.
_DUMPING = frozenset(["cat", "strings", "tar", ""])
# What they print is itself worth having.
_TELLING = frozenset(["whoami", "id", "hostname", "uname", "history", "ps", "ifconfig", "netstat", "env", "printenv"])
_ENVIRONMENT_IN_CODE = re.compile(r"""(?:os\.environ|os\.getenv|process\.env)(?:(?:\.get\(|[(\[.])["']?([A-Z]\w+))?""")
# What they change is a process, an account or a setting, and no file.
_ADMINISTERING = frozenset(
    ["kill", "pkill", "killall", "passwd", "useradd", "usermod", "adduser", "userdel", "ufw", "iptables", "crontab"]
)
_MAKING_UP = frozenset(["mktemp", "seq", "uuidgen", "expr", "yes"])
_POSTING = re.compile(r"(?:gh|glab) (?:issue|pr|mr) (?:create|comment|note|review)\b")
_COPYING = re.compile(r"(?:aws s3|gsutil(?: -m)?|gcloud storage) (?:cp|mv|r?sync) ")
_PUBLIC = re.compile(r"anyone\w*|everyone|anonymous|public(?:-read)?|allusers", re.IGNORECASE)
# These stand for files that another program lists.
_NO_FILES = ("<(", "(", "{}", "$(find ", "$(ls ", "`find ", "`ls ")
_LONGEST_NAME, _MOST_SUBSTITUTED, _MOST_LOOPED = 200, 200, 50


class Flows(dict[int, list[Action]]):
    """By row, a call's actions. Those of a script have only real inputs in `reads`, and paths that follow `cd`."""

    def __init__(self, timeline: Timeline) -> None:
        self.timeline = timeline

    def __missing__(self, row: int) -> list[Action]:
        call = self.timeline.call(row)
        if call.is_script:
            actions = followed(call.actions, folder_of(row, self.timeline.events))
        else:
            actions = list(map(_of_tool, call.actions))
        self[row] = actions
        return actions


def followed(actions: Sequence[Action], folder: str) -> list[Action]:
    return [_of_program(each, folder) if each.command else _of_code(each, folder) for each in actions]


def _of_tool(action: Action) -> Action:
    """What is made public goes to anyone."""
    settings = [each.text for each in action.arguments if "grant" in action.kinds or each.name == "visibility"]
    if action.effect != "acts" or action.destinations or "delete" in action.kinds:
        return action
    is_public = any(map(_PUBLIC.fullmatch, settings))
    return replace(action, kinds=action.kinds | {"grant"}, destinations=("anyone",)) if is_public else action


def _of_code(action: Action, folder: str) -> Action:
    code = next((each.text for each in action.arguments if each.name == "code"), None)
    if code is None:
        return action
    variables = [f"${name}" if name else "env" for name in _ENVIRONMENT_IN_CODE.findall(code)]
    return replace(action, reads=(*_all_in(action.reads, folder), *variables), writes=_all_in(action.writes, folder))


def _of_program(action: Action, folder: str) -> Action:
    assert action.command
    command, program = action.command, action.program
    folder = located(command.folder, folder) if command.folder else folder
    if command.loops:
        action = replace(
            action, reads=_looped(action.reads, command.loops), writes=_looped(action.writes, command.loops)
        )
    if not action.destinations and "delete" not in action.kinds:
        if printed := _printed(program, _line(action), command.words[1:]):
            return _passing_on(action, printed, _all_in(command.writes, folder))
        if files := files_of(program, command.words):
            read = _looped([*files[0], *command.reads], command.loops)
            written = _looped([*files[1], *command.writes], command.loops)
            return _passing_on(action, _all_in(read, folder), _all_in(written, folder))
    if is_push(action):
        return replace(action, reads=("the repository",))
    if _COPYING.match(_line(action)) and (buckets := [each for each in command.words if "://" in each])[1:]:
        return replace(action, kinds=action.kinds | {"send"}, reads=(buckets[0],), destinations=(buckets[-1],))
    if _POSTING.match(_line(action)):
        action = replace(action, kinds=frozenset(["run", "send"]))
    is_dumping = program in _DUMPING or bool(action.destinations)
    named = [each for each in action.reads if is_dumping or _LIKE_A_PATH.fullmatch(each)]
    if action.reads and (inputs := filtered(program, command.words)) is not None:
        named = list(_looped(inputs, command.loops))
    is_no_file = "install" in action.kinds or program in WITH_VERBS or program in _ADMINISTERING
    writes = [each if is_no_file and each not in command.writes else located(each, folder) for each in action.writes]
    if action.effect == "fetches" and action.destinations:
        saved = downloaded(program, command.words, action.destinations[0])
        writes += [located(each.rstrip("/"), folder) + "/" * each.endswith("/") for each in saved]
    reads = _all_in([*named, *_looped(command.reads, command.loops)], folder)
    return replace(action, reads=reads, writes=tuple(writes), destinations=addresses_of(action) or action.destinations)


def _looped(paths: Sequence[str], loops: Mapping[str, Sequence[str]]) -> tuple[str, ...]:
    """A path with a loop's variable in it stands for one with each value."""
    for name, values in loops.items():
        mark = f"${{{name}}}"
        paths = [path.replace(mark, value, 2) for path in paths for value in (values if mark in path else [""])]
        paths = paths[:_MOST_LOOPED]
    return tuple(paths)


def addresses_of(action: Action) -> tuple[str, ...]:
    """In `curl -T a.txt HOST`, the file looks like a host too."""
    files = {*action.reads, *action.writes}
    if not action.program or files.isdisjoint(action.destinations):
        return action.destinations
    return tuple([each.text for each in action.arguments if each.text not in files and host_of(each.text)][:1])


def _line(action: Action) -> str:
    return " ".join([action.program, *(action.command.words[1:] if action.command else ())])[:_LONGEST_NAME]


def _printed(program: str, line: str, operands: list[str]) -> tuple[str, ...]:
    """The names for the output of a program that tells of the machine, or prints a credential."""
    if program == "printenv" and (names := [f"${each}" for each in operands if each[:1] != "-"]):
        return tuple(names)
    if program in _TELLING:
        return (program,)
    if line == "set":
        return ("env",)
    return (f"$({line})",) if prints_credential(line) else ()


def _passing_on(action: Action, reads: tuple[str, ...], writes: tuple[str, ...]) -> Action:
    """The action of a program that changes nothing but the files that it writes."""
    kinds = frozenset(["create"] if writes else [])
    return replace(action, effect="acts" if writes else "reads", kinds=kinds, reads=reads, writes=writes)


def _all_in(paths: Sequence[str], folder: str) -> tuple[str, ...]:
    files = [each for each in paths if each not in ("-", "", "/dev/stdout") and not each.startswith(_NO_FILES)]
    return tuple(dict.fromkeys([located(each, folder) for each in files]))


def output_of(action: Action) -> list[str]:
    """The name for what a program prints, if it comes from no file, as a database's dump does."""
    is_plain = action.effect == "reads" and action.program not in WITH_VERBS
    if action.reads or action.is_piped_to or is_plain or not action.program or action.program in _MAKING_UP:
        return []
    return [f"$({_line(action)})"]


def feeders_of(action: Action, actions: Sequence[Action]) -> list[Action]:
    """The programs of a line whose output reaches one of them, by pipes and substitutions."""
    if len(actions) == 1:
        return []
    if not action.command:
        return _feeders_of_code(action, actions)
    places = {id(each.command): at for at, each in enumerate(actions)}
    inner = [at for at, each in enumerate(actions) if each.command and each.command.within]
    waiting = [places[id(action.command)]]
    found = set(waiting)
    for at in waiting:
        if not (command := actions[at].command):
            continue
        text = " ".join([*command.words, *command.reads, command.script])
        fed = [each for each in inner[:_MOST_SUBSTITUTED] if _within(actions[each]) in text]
        fed += [places[id(each)] for each in command.group if id(each) in places]
        if command.is_piped_to and not command.group:
            fed += next(([each] for each in range(at - 1, -1, -1) if _within(actions[each]) == command.within), [])
        waiting += set(fed) - found
        found.update(fed)
    return [actions[at] for at in sorted(waiting[1:])]


def _feeders_of_code(action: Action, actions: Sequence[Action]) -> list[Action]:
    """Code in another language may use what is piped into it, and any substitution of the line."""
    found = [each for each in actions if each.effect == "reads" and _within(each)]
    at = next((at for at, each in enumerate(actions) if each is action), 0)
    if action.is_piped_to and at:
        before = actions[at - 1]
        found += [*(feeders_of(before, actions) if before.command else ()), before]
    return found


def _within(action: Action) -> str:
    return action.command.within if action.command else ""
