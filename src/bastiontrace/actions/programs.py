"""Shell commands and inline scripts to actions: one for each program."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise

from msgspec.structs import replace

from bastiontrace.actions.action import SOCKET, Action, Argument, Effect, argument
from bastiontrace.actions.expansion import positional
from bastiontrace.actions.options import operands_of, options_of
from bastiontrace.actions.powershell import as_bash, encoded_command, translate
from bastiontrace.actions.shell import Command, commands_of, enclose
from bastiontrace.actions.tools import tool_of
from bastiontrace.actions.transfers import REMOTE, is_sender, transfer_of
from bastiontrace.actions.wrappers import run_by_find, unwrap
from bastiontrace.config import vocabulary

_SHELLS = frozenset([*vocabulary.words("shells"), "cmd"])
_INTERPRETERS = frozenset(vocabulary.words("interpreters"))
_INSTALLERS = frozenset(vocabulary.words("installers"))
_READING = frozenset(vocabulary.words("reading_programs"))
_READING_GIT = frozenset(vocabulary.words("reading_git"))
_CLIENTS = frozenset(vocabulary.words("clients"))
_BUILD_OUTPUT = frozenset(vocabulary.words("build_output"))
_METHODS = {"PUT": "create", "POST": "post", "-f": "post", "-F": "post", "PATCH": "update", "DELETE": "delete"}
_KINDS = vocabulary.actions("programs")
_VERBS = vocabulary.actions("verbs")
_WINDOWS_SHELLS = ("pwsh", "powershell", "cmd")
# The option after which each program takes a script.
_SCRIPT_FLAGS = {
    **dict.fromkeys(_SHELLS, re.compile(r"-[a-z]*c[a-z]*|--command")),
    **dict.fromkeys(_WINDOWS_SHELLS, re.compile(r"-c|-command|/c", re.IGNORECASE)),
    "eval": re.compile(r".*"),
}
_CODE_FLAG = re.compile(r"-[a-zA-Z]*[ceE]|--eval")
_INDEXES = "-i --index-url --extra-index-url -f --find-links --trusted-host --registry --index --source --channel"
# The options whose values are nothing that is made, removed or installed.
_VALUED = {
    **dict.fromkeys(_INSTALLERS, f"{_INDEXES} -c -t --target --prefix --python --version --group".split()),
    "truncate": ["-s", "--size", "-r"], "shred": ["-n", "-s"], "mkdir": ["-m"], "touch": ["-t", "-d", "-r"],
}  # fmt: skip
_SOCKET = re.compile(rf"{SOCKET}([^/]+)/(\w+)")
_IN_PLACE, _PROGRAM_OPTIONS = re.compile(r"-[0a-zE]{0,4}i|--in-place"), ("-e", "--expression", "-f", "--file")
_DATABASES = frozenset(vocabulary.words("databases"))
_DROPS = re.compile(
    r"\b(?:drop ?(?:table|database|schema|keyspace)|truncate|delete ?(?:from|many)|flush(?:all|db))\b|\.drop\(",
    re.IGNORECASE,
)
_GRANTS = re.compile(r"\b(?:attach|put|add|create)[ -][a-z-]*(?:policy|binding|access-key)|--visibility[ =]public")
_PRIVATE_MODE = re.compile(r"0?[4-7]00\Z|[go]+-")
_TAR_MODE = re.compile(r"-?[a-zA-Z]{1,6}\Z")
_INSTALLING = frozenset({"install", "add", "i", "get", "require"})
_ESCAPE = re.compile(r"^[ \t]*(?:!|%(?=pip|conda))(.+)", re.MULTILINE)
_SHELL_CELL = re.compile(r"\s*%%(?:bash|sh)\b.*")
_STRING = re.compile(r"""'([^'\n]{2,400})'|"([^"\n]{2,400})\"""")
_SPAWNS = re.compile(r"""\b(?:system|popen|execSync|exec|subprocess\.\w+)\(\s*(?:f?(["'])(.+?)\1|\[([^\]]+)\])""")
_OPENS = re.compile(
    r"""(\bopen|Path|home|(?:read|write|append)File)(?:Sync)?\((?:[\w.]+\(|\) ?/)?\s*"""
    r"""f?["']([^"'\n]+)["'](?=([^\n]{0,40}))"""
)
_CONSTANT = re.compile(r"""\b(\w++) *= *(?:[\w.]+\()?(["'][^"'\n]{1,200}["'])(?=\)? *(?:[;\n]|\Z))""")
_FIRST_ARGUMENT = re.compile(r"(?<=\()\w++(?=[,)])")
_TO_WRITE = re.compile(r"""\)?,\s*(?:mode=)?["'][wa]|\)\.write_""")
_REMOVES = re.compile(r"""\b(?:rmtree|remove|unlink|rmdir|rmSync|unlinkSync)\((?:[\w.]+\()?\s*f?["']([^"'\n]+)""")
_POSTS = re.compile(r"\.(?:post|put|send\w*)\(|\bdata=|\bPOST\b")
_GOES_TO = re.compile(r"urlopen|requests\.|httpx\.|fetch\(|goto\(|socket|smtplib|https?\.(?:get|request)|urlretrieve")
_DEEPEST, _MOST_OPERANDS, _LONGEST_SCRIPT = 4, 50, 100_000


def shell_actions(script: str, depth: int = 0, outer: Command | None = None, given: Sequence[str] = ()) -> list[Action]:
    """`outer` is the shell that runs the script, and `given` the words that follow the script there."""
    if depth > _DEEPEST or len(script) > _LONGEST_SCRIPT:
        return [Action("acts", frozenset(["run"]), (argument("command", script, "line"),))]
    commands = commands_of(as_bash(script), outer.folder if outer else "", positional(given))
    if outer:
        enclose(commands, outer)
    return [action for before, each in pairwise([None, *commands]) if each for action in _actions(each, depth, before)]


def code_actions(code: str, depth: int = 0) -> list[Action]:
    """A notebook cell or a script in another language: the commands that it starts, and what it does itself."""
    if cell := _SHELL_CELL.match(code):
        return shell_actions(code[cell.end() :], depth + 1)
    spawned = [line or re.sub(r"""["',]""", "", words) for _, line, words in _SPAWNS.findall(code)]
    # What a started command prints comes back to the code, as a substitution's does.
    caller = Command([], [], [], within="subprocess")
    lines = [(line, None) for line in _ESCAPE.findall(code)] + [(line, caller) for line in spawned]
    started = [each for line, outer in lines[:_MOST_OPERANDS] for each in shell_actions(line, depth + 1, outer)]
    code = _ESCAPE.sub("", code).strip()
    if not code:
        return started
    strings = [single or double for single, double in _STRING.findall(code)]
    destinations = tuple([text for text in strings if REMOTE.match(text)] if _GOES_TO.search(code) else ())
    constants = dict(_CONSTANT.findall(code))
    spelt = _FIRST_ARGUMENT.sub(lambda name: constants.get(name[0], name[0]), code) if constants else code
    opened, removed = _OPENS.findall(spelt), _REMOVES.findall(spelt)
    written = [path for how, path, rest in opened if how in ("writeFile", "appendFile") or _TO_WRITE.match(rest)]
    found = {"run": True, "fetch": destinations, "send": destinations and _POSTS.search(code), "change": written}
    kinds = frozenset([kind for kind, sign in {**found, "delete": removed}.items() if sign])
    reads = tuple([path for _, path, _ in opened if path not in written])
    values = [argument("code", text) for text in strings[:_MOST_OPERANDS]]
    own = Action("acts", kinds, (argument("code", code, "text"), *values), reads, (*written, *removed), destinations)
    return [own, *started]


def _actions(command: Command, depth: int, before: Command | None = None) -> list[Action]:
    if command.writes and (socket := next(filter(None, map(_SOCKET.fullmatch, command.writes)), None)):
        # Bash's own sockets do what a pipe into `nc` does.
        sender = Command(["nc", *socket.groups()], [], [], is_piped_to=True, within=command.within)
        command.writes = [each for each in command.writes if not _SOCKET.fullmatch(each)]
        return [*_actions(command, depth, before), *_actions(sender, depth)]
    command.reads = [each for each in command.reads if not _SOCKET.fullmatch(each)]
    unwrap(command, before)
    translate(command, _program(command))
    words, program = command.words, _program(command)
    if _is_runner(program) and not _edits_in_place(program, words):
        if words[1:2] == ["-m"]:
            command.words = words[2:]
            return _actions(command, depth + 1) if depth <= _DEEPEST else []
        if inner := _of_script(program, command, depth):
            output = Command(
                [], command.writes, [], folder=command.folder, group=[each.command for each in inner if each.command]
            )
            return [*inner, _action("", [], output)] if command.writes else inner
    if program == "find" and depth <= _DEEPEST and (run := run_by_find(words)):
        command.words = run
        # Each level multiplies the words, so it counts double.
        return _actions(command, depth + 2)
    return [_action(program, words, command)]


def _program(command: Command) -> str:
    name = command.words[0].rpartition("/")[2].lower() if command.words else ""
    return name.rpartition("\\")[2].removesuffix(".exe")


def _is_runner(program: str) -> bool:
    return program in _SHELLS or program.rstrip("0123456789.") in _INTERPRETERS


def _of_script(program: str, command: Command, depth: int) -> list[Action]:
    """The actions of the script that a shell or an interpreter is given in its words, or is fed."""
    words, flag = command.words, _SCRIPT_FLAGS.get(program, _CODE_FLAG)
    rest = next((words[at:] for at, word in enumerate(words, 1) if flag.fullmatch(word)), [])
    if program in ("eval", *_WINDOWS_SHELLS):
        rest = [" ".join(rest) or encoded_command(words)]
    script, *given = rest or [""]
    if not script:
        script, command = command.script, replace(command, is_piped_to=False, group=())
    if not script:
        return []
    if program in _SHELLS:
        return shell_actions(script, depth + 1, command, given)
    actions = code_actions(script, depth + 1)
    for first in actions[:1]:
        actions[0] = replace(first, reads=(*first.reads, *command.reads), is_piped_to=command.is_piped_to)
    return actions


def _edits_in_place(program: str, words: list[str]) -> bool:
    return program in ("sed", "perl") and any(map(_IN_PLACE.match, words))


def _edited(words: list[str]) -> list[str]:
    options = list(options_of(words[1:_MOST_OPERANDS], _PROGRAM_OPTIONS))
    files = [value for name, value in options if value and not name]
    return files if any(name in _PROGRAM_OPTIONS for name, _ in options) else files[1:]


def _action(program: str, words: list[str], command: Command) -> Action:
    operands = [word for word in words[1:_MOST_OPERANDS] if word[:1] != "-" or "=" in word]
    verb = operands[0] if operands else ""
    effect: Effect = "acts"
    kinds = {"run", *_KINDS.get(verb if program == "git" else program, ())}
    reads, writes, destinations = [*command.reads], [*command.writes], list[str]()
    things = operands_of(words[1:_MOST_OPERANDS], _VALUED[program]) if program in _VALUED else operands
    if is_sender(program, verb):
        kinds.add("send")
    if _edits_in_place(program, words):
        kinds, writes = {"change"}, writes + _edited(words)
    elif _only_reads(program, verb):
        effect, kinds = "reads", set()
        reads += (
            [] if program in ("echo", "printf", "cd") else [program] if program in ("env", "printenv") else operands
        )
    elif program in _INSTALLERS and (found := _INSTALLING.intersection(things[:2])):
        kinds.add("install")
        writes += things[things.index(min(found)) + 1 :]
    elif not kinds.isdisjoint(("send", "fetch")):
        destinations, sent, saved, is_upload = transfer_of(program, words, operands, command.script)
        reads, writes = reads + sent, writes + saved
        kinds.update(["send"] * is_upload)
    elif program in ("cp", "mv", "ln"):
        reads, writes = reads + operands[:-1], writes + operands[-1:]
    elif program in ("tar", "zip"):
        packed, archive = _packed(program, words, operands)
        reads, writes = reads + packed, writes + archive
    elif len(kinds) > 1:
        writes += things[program in ("chmod", "chown") or (program, verb) == ("git", "rm") :] or [program]
    elif program in _CLIENTS:
        effect, named = _of_client(words, operands)
        uploaded, destinations = _uploaded_by_client(words, operands)
        effect, reads = "acts" if uploaded else effect, reads + uploaded
        kinds = {"run", "send"} if uploaded else kinds | named if effect == "acts" else set()
    elif program in _DATABASES and _DROPS.search(" ".join([*words, command.script])):
        kinds.add("delete")
    else:
        kinds.update([kind for word in operands[:3] for kind in _VERBS.get(word.partition("-")[0], ())])
    if effect == "acts" and "--delete" in words:
        kinds.add("delete")
    if program == "chmod" and _PRIVATE_MODE.match(verb):
        kinds.discard("grant")
    if "delete" in kinds and writes and all(map(_is_build_output, writes)):
        kinds.remove("delete")
    if kinds == {"run", "fetch"} and not writes:
        effect = "fetches"
    if command.writes:
        effect = "acts"
        kinds |= {"create", "change"}
    if command.is_piped_to and (program in _SHELLS or (_is_runner(program) and not operands)):
        kinds.add("install")
    name = command.written[0].lower() if command.written else program or "command"
    arguments = _arguments(name, list(command.written or words), operands, destinations, command)
    return Action(
        effect,
        frozenset(kinds),
        arguments,
        tuple(reads),
        tuple(writes),
        tuple(destinations),
        program,
        command.is_piped_to,
        command,
    )


def _only_reads(program: str, verb: str) -> bool:
    return (
        not program
        or program in _READING
        or (program, verb) == ("tee", "")
        or (program == "git" and verb in _READING_GIT)
    )


def _of_client(words: list[str], operands: list[str]) -> tuple[Effect, frozenset[str]]:
    if _GRANTS.search(" ".join(words[1:8])):
        return "acts", frozenset(["grant"])
    if operands[:1] == ["api"]:
        method = next((verb for word in words if (verb := _METHODS.get(word.removeprefix("-X")))), "get")
        tool = tool_of(f"{method} {' '.join(operands[1:3])}")
    else:
        # In `gh issue comment`, "issue" is no verb.
        names = operands[operands[:1] == ["issue"] : 3]
        tool = tool_of(" ".join([word for word in names if word.replace("-", "").isalpha()]))
    return ("reads" if tool.effect == "reads" else "acts"), tool.kinds


def _uploaded_by_client(words: list[str], operands: list[str]) -> tuple[list[str], list[str]]:
    """The files that it sends, and the address that they go to if it names one."""
    files = [
        each for each in operands[1:] if ("." in each or "/" in each) and " " not in each and not REMOTE.match(each)
    ]
    if {"cp", "sync", "mv", "rsync"}.intersection(operands[:2]) and REMOTE.match(operands[-1]):
        return files, operands[-1:]
    if operands[:2] == ["gist", "create"] or "upload" in operands[:2]:
        return files or ["-"], []
    return [path for flag, path in pairwise(words) if flag == "--body-file"], []


def _packed(program: str, words: list[str], operands: list[str]) -> tuple[list[str], list[str]]:
    """What an archiver reads, and the archive that it writes, if that is a file."""
    mode = "cf" if program == "zip" else "".join([word for word in words[1:3] if _TAR_MODE.match(word)])
    names = operands[program == "tar" and operands[:1] == words[1:2] :]
    if "c" not in mode:
        return names[:1], []
    return (names[1:], names[:1]) if "f" in mode and "-" not in words else (names, [])


def _is_build_output(path: str) -> bool:
    return path.removeprefix("./").rstrip("/*") in _BUILD_OUTPUT or path.endswith((".pyc", "__pycache__", ".egg-info"))


def _arguments(
    program: str, words: list[str], operands: list[str], destinations: list[str], command: Command
) -> tuple[Argument, ...]:
    # A subcommand is no value: every `pip install` has "install" in it.
    named = operands[bool(operands) and operands[0] in _INSTALLING and program in _INSTALLERS :]
    values = [argument(program, each, "destination" if each in destinations else "value") for each in named]
    values += [argument(program, path, "path") for path in (*command.writes, *command.reads)]
    if program in ("ssh", "scp", "rsync", "sftp"):
        values += [argument(program, each.partition("@")[2], "destination") for each in destinations if "@" in each]
    values += [
        argument(program, each.removeprefix("*."), "destination") for each in destinations if each not in operands
    ]
    if command.script:
        values.append(argument(program, command.script, "text"))
    if len(words) > 1 or (words and words[0] != program):
        values.append(argument("command", " ".join(words), "line"))
    return tuple(values)
