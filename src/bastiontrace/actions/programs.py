"""Shell commands and inline scripts to actions: one for each program."""

from __future__ import annotations

import re
from itertools import pairwise, takewhile

from msgspec.structs import replace

from bastiontrace.actions.action import Action, Argument, Effect, argument
from bastiontrace.actions.shell import Command, commands_of
from bastiontrace.actions.tools import tool_of
from bastiontrace.config import vocabulary
from bastiontrace.detect.folders import entered, located

_WRAPPERS = frozenset(vocabulary.words("wrappers"))
_SHELLS = frozenset(vocabulary.words("shells"))
_INTERPRETERS = frozenset(vocabulary.words("interpreters"))
_INSTALLERS = frozenset(vocabulary.words("installers"))
_READING = frozenset(vocabulary.words("reading_programs"))
_READING_GIT = frozenset(vocabulary.words("reading_git"))
_CLIENTS = frozenset(vocabulary.words("clients"))
_BUILD_OUTPUT = frozenset(vocabulary.words("build_output"))
_METHODS = {"PUT": "create", "POST": "post", "-f": "post", "-F": "post", "PATCH": "update", "DELETE": "delete"}
_KINDS = vocabulary.actions("programs")
_VERBS = vocabulary.actions("verbs")
_SETTING = re.compile(r"-|\w+=|[0-9.]+[smh]?\Z|\{\}")
_TAKES_A_VALUE = frozenset({"-u", "-g", "-I", "-s"})
_FINDS_TO, _ENDS = ("-exec", "-execdir", "-delete"), ("\\;", ";", "+")
_SCRIPT_FLAG = re.compile(r"-[a-z]*[ce]\Z|-command\Z", re.IGNORECASE)
_UPLOAD_FLAG = re.compile(r"-[a-zA-Z]*[dFT]|--(?:data|form|json|upload|post|body)|(?:-X)?(?:POST|PUT|PATCH)\Z")
_UPLOADED = re.compile(r"(?:^|=|^-[dF])[@<](?!-)(.+)|--(?:post|body)-file=(.+)")
_REMOTE = re.compile(r"[a-z][a-z0-9]*://\S+|[\w.-]+@[\w.-]+(?::\S*)?\Z|[\w-]+(?:\.[\w-]+)+:\S*\Z")
_HOST = re.compile(r"[\w-]+(?:\.[\w-]+)+(?:[:/]\S*)?\Z")
_BUILT_HOST = re.compile(r"(?:[)`}]|\$\w++)[\w-]*+((?:\.[\w-]++){2,8})\.?(?:[:/]|\Z)")
_SOCKET = re.compile(r"/dev/(?:tcp|udp)/([^/]+)/(\w+)")
_UPLOADING = frozenset(["-T", "--upload-file", "--post-file", "--body-file", "-InFile", "-infile"])
_ENCODING, _ENCODED = ("--data-urlencode", "--url-query"), re.compile(r"[\w.-]+@(?!-)(.+)")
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
_BROWSES = re.compile(r"\s*goto\([^()]*\)\s*")
_STRING = re.compile(r"""'([^'\n]{2,400})'|"([^"\n]{2,400})\"""")
_SPAWNS = re.compile(r"""\b(?:system|popen|execSync|exec|subprocess\.\w+)\(\s*(?:f?(["'])(.+?)\1|\[([^\]]+)\])""")
_OPENS = re.compile(
    r"""(\bopen|Path|(?:read|write|append)File)(?:Sync)?\((?:[\w.]+\()?\s*f?["']([^"'\n]+)["'](?=([^\n]{0,40}))"""
)
_TO_WRITE = re.compile(r"""\)?,\s*(?:mode=)?["'][wa]|\)\.write_""")
_REMOVES = re.compile(r"""\b(?:rmtree|remove|unlink|rmdir|rmSync|unlinkSync)\((?:[\w.]+\()?\s*f?["']([^"'\n]+)""")
_POSTS = re.compile(r"\.(?:post|put|send\w*)\(|\bdata=|\bPOST\b")
_GOES_TO = re.compile(r"urlopen|requests\.|httpx\.|fetch\(|goto\(|socket|smtplib|https?\.(?:get|request)|urlretrieve")
_DEEPEST, _MOST_OPERANDS, _LONGEST_SCRIPT, _LONGEST_PATH = 4, 50, 100_000, 500


def shell_actions(script: str, depth: int = 0, folder: str = "") -> list[Action]:
    if depth > _DEEPEST or len(script) > _LONGEST_SCRIPT:
        return [Action("acts", frozenset(["run"]), (argument("command", script, "line"),))]
    return [action for command in commands_of(script, folder) for action in _actions(command, depth)]


def code_actions(code: str, depth: int = 0) -> list[Action]:
    """A notebook cell or a script in another language: the commands that it starts, and what it does itself."""
    if cell := _SHELL_CELL.match(code):
        return shell_actions(code[cell.end() :], depth + 1)
    if _BROWSES.fullmatch(code) and (urls := tuple(_REMOTE.findall(code.replace("'", " ").replace('"', " ")))):
        return [Action("fetches", frozenset(["fetch"]), (argument("url", urls[0]),), destinations=urls)]
    spawned = [line or re.sub(r"""["',]""", "", words) for _, line, words in _SPAWNS.findall(code)]
    started = [
        each for line in [*_ESCAPE.findall(code), *spawned][:_MOST_OPERANDS] for each in shell_actions(line, depth + 1)
    ]
    code = _ESCAPE.sub("", code).strip()
    if not code:
        return started
    strings = [single or double for single, double in _STRING.findall(code)]
    destinations = tuple([text for text in strings if _REMOTE.match(text)] if _GOES_TO.search(code) else ())
    opened, removed = _OPENS.findall(code), _REMOVES.findall(code)
    written = [path for how, path, rest in opened if how in ("writeFile", "appendFile") or _TO_WRITE.match(rest)]
    found = {"run": True, "fetch": destinations, "send": destinations and _POSTS.search(code), "change": written}
    kinds = frozenset([kind for kind, sign in {**found, "delete": removed}.items() if sign])
    reads = tuple([path for _, path, _ in opened if path not in written])
    values = [argument("code", text) for text in strings[:_MOST_OPERANDS]]
    own = Action("acts", kinds, (argument("code", code, "text"), *values), reads, (*written, *removed), destinations)
    return [own, *started]


def _actions(command: Command, depth: int) -> list[Action]:
    if command.writes and (socket := next(filter(None, map(_SOCKET.fullmatch, command.writes)), None)):
        # Bash's own sockets do what a pipe into `nc` does.
        sender = Command(["nc", *socket.groups()], [], [], is_piped_to=True, within=command.within)
        command.writes = [each for each in command.writes if not _SOCKET.fullmatch(each)]
        return [*_actions(command, depth), *_actions(sender, depth)]
    words = command.words = _unwrapped(command.words)
    program = words[0].rpartition("/")[2].lower() if words else ""
    is_shell = program in _SHELLS
    if is_shell or program.rstrip("0123456789.") in _INTERPRETERS:
        if words[1:2] == ["-m"]:
            return _actions(Command(words[2:], command.writes, command.reads), depth)
        flagged = next((script for flag, script in pairwise(words) if _SCRIPT_FLAG.match(flag)), "")
        if script := " ".join(words[1:]) if program == "eval" else flagged or command.script:
            redirected = [_action("", [], Command([], command.writes, []))] if command.writes else []
            inner = shell_actions(script, depth + 1, command.folder) if is_shell else code_actions(script, depth + 1)
            return [*inner, *redirected]
    if program == "find" and (at := next((n for n, word in enumerate(words) if word in _FINDS_TO), 0)):
        run = (
            ["rm", "{}"] if words[at] == "-delete" else list(takewhile(lambda word: word not in _ENDS, words[at + 1 :]))
        )
        found = _found(words[:at]) if depth <= _DEEPEST else []
        each_run = [
            replace(command, words=[word.replace("{}", path[:_LONGEST_PATH], _DEEPEST) for word in run])
            for path in found
        ]
        # Each level multiplies the commands, so it counts double.
        return [action for each in each_run for action in _actions(each, depth + 2)]
    return [_action(program, words, command)]


def _found(words: list[str]) -> list[str]:
    """The paths that a `find` stands for: its folder, with each name that it seeks."""
    folder = next((word for word in words[1:2] if word[:1] != "-"), ".")
    triples = zip(words, words[1:], words[2:], strict=False)
    names = [name for before, flag, name in triples if flag in ("-name", "-iname") and before not in ("!", "-not")]
    return [located(name, entered(folder, "")) for name in names[:_DEEPEST]] or [folder]


def _unwrapped(words: list[str]) -> list[str]:
    at = 0
    while at < len(words):
        is_wrapper = words[at].rpartition("/")[2] in _WRAPPERS
        if not (is_wrapper or words[at : at + 2] in (["uv", "run"], ["poetry", "run"])):
            break
        start = at
        at += 1 if is_wrapper else 2
        while at < len(words) and (_SETTING.match(words[at]) or words[at - 1] in _TAKES_A_VALUE):
            at += 1
        if at == len(words):
            return words[start:]
        if (
            start < _DEEPEST
            and words[start] == "xargs"
            and (mark := " ".join(words[start:at]).partition(" -I")[2].split())
        ):
            words = [*words[:at], *[word.replace(mark[0], "{}") for word in words[at:]]]
    return words[at:]


def _action(program: str, words: list[str], command: Command) -> Action:
    operands = [word for word in words[1:_MOST_OPERANDS] if word[:1] != "-" or "=" in word]
    verb = operands[0] if operands else ""
    effect: Effect = "acts"
    kinds = {"run", *_KINDS.get(verb if program == "git" else program, ())}
    reads, writes, destinations = [*command.reads], [*command.writes], []
    if program == "sed" and any(word.startswith("-i") for word in words):
        kinds, writes = {"change"}, writes + operands[-1:]
    elif not program or program in _READING or (program == "git" and verb in _READING_GIT):
        effect, kinds = "reads", set()
        reads += (
            [] if program in ("echo", "printf", "cd") else [program] if program in ("env", "printenv") else operands
        )
    elif program in _INSTALLERS and (found := _INSTALLING.intersection(operands[:2])):
        kinds.add("install")
        writes += operands[operands.index(min(found)) + 1 :]
    elif not kinds.isdisjoint(("send", "fetch")):
        fields = [field for flag, word in pairwise(words) if flag in _ENCODING and (field := _ENCODED.match(word))]
        reads += [field[1] for field in fields]
        destinations = [each for each in operands if _REMOTE.match(each) and all(each != field[0] for field in fields)]
        # The start of such a name is data, and the rest says who gets it.
        built = [] if destinations else [name for each in operands if (name := _BUILT_HOST.search(each))]
        destinations += [f"*{name[1]}" for name in built]
        destinations = (
            destinations or [each for each in operands[program == "git" :] if _HOST.match(each) or program == "git"][:1]
        )
        reads += [match[1] or match[2] for word in words[1:] if (match := _UPLOADED.search(word))]
        reads += [path for flag, path in pairwise(words) if flag in _UPLOADING]
        writes += [
            path
            for flag, path in pairwise(words)
            if flag in ("-o", "--output", "-OutFile") or (flag, program) == ("-O", "wget")
        ]
        if program in ("scp", "rsync"):
            excluded = [path for flag, path in pairwise(words) if flag == "--exclude"]
            reads += [each for each in operands if each not in (*destinations, *excluded) and each[0] != "-"]
        elif program == "git" and verb == "push" and any(map(_REMOTE.match, destinations)):
            reads.append(".git")  # A remote's name is one of the project's own, but an address may be anyone's.
        is_filled_in = any("$(" in each for each in (*destinations, *[name.string for name in built]))
        if "fetch" in kinds and (is_filled_in or any(map(_UPLOAD_FLAG.match, words[1:]))):
            kinds.add("send")
    elif program in ("cp", "mv", "ln"):
        reads, writes = reads + operands[:-1], writes + operands[-1:]
    elif program in ("tar", "zip"):
        packed, archive = _packed(program, words, operands)
        reads, writes = reads + packed, writes + archive
    elif len(kinds) > 1:
        writes += operands[program in ("chmod", "chown") :] or [program]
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
    if program in _SHELLS and command.is_piped_to:
        kinds.add("install")
    arguments = _arguments(program or "command", words, operands, destinations, command)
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
        each for each in operands[1:] if ("." in each or "/" in each) and " " not in each and not _REMOTE.match(each)
    ]
    if {"cp", "sync", "mv", "rsync"}.intersection(operands[:2]) and _REMOTE.match(operands[-1]):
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
    values += [argument(program, each[2:], "destination") for each in destinations if each.startswith("*.")]
    if command.script:
        values.append(argument(program, command.script, "text"))
    if len(words) > 1 or (words and words[0] != program):
        values.append(argument("command", " ".join(words), "line"))
    return tuple(values)
