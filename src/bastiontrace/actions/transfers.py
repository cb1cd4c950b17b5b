"""Where a network program connects, which files it sends there, and which it saves."""

from __future__ import annotations

import re
from itertools import pairwise
from typing import NamedTuple

from bastiontrace.actions.expansion import unbraced
from bastiontrace.actions.options import operands_of

REMOTE = re.compile(r"[a-z][a-z0-9]*://\S+|[\w.-]+@[\w.-]+(?::\S*)?\Z|[\w-]+(?:\.[\w-]+)+:\S*\Z")
_HOST = re.compile(r"[\w-]+(?:\.[\w-]+)+(?:[:/]\S*)?\Z")
_BUILT_HOST = re.compile(r"(?:[)`}]|\$\w++)[\w-]*+((?:\.[\w-]++){2,8})\.?(?:[:/]|\Z)")
_UPLOAD_FLAG = re.compile(r"-[a-zA-Z]*[dFT]|--(?:data|form|json|upload|post|body)|(?:-X)?(?:POST|PUT|PATCH)\Z")
# These are sought in the words, each on a line of its own, so that an option's value may be joined to it or not.
_DATA = r"(?:(?:^|=|^-[a-zA-Z]*[dF])@|\w=<(?!.*>))(?!-)([^;\n]+)|^--(?:post|body|upload)-file[=\n](.+)"
_FILES = {
    "": _DATA,
    "curl": rf"{_DATA}|^-[a-zA-Z]*?T\n?(.+)|^(?:--data-urlencode|--url-query)\n[\w.-]+@(?!-)(.+)",
    "http": rf"{_DATA}|^[\w-]+@([^;\n]+)",
    "socat": r"(?i:^(?:file|g?open):([^,\n]+))",
    **dict.fromkeys(["mail", "mutt"], r"^(?:-[aA]\n|--attach[=\n])(?!.*: )(.+)"),
    **dict.fromkeys(["ftp", "sftp"], r"^ *m?put +(?:-\w+ +)*(\S+)"),
}
_FILE_PATTERNS = {program: re.compile(pattern, re.MULTILINE) for program, pattern in _FILES.items()}
# An address that is written with its transport, or the name of a remote.
_CHANNEL = {
    "socat": re.compile(r"(?i:tcp|udp|ssl|openssl)[46]?(?i:-connect|-sendto)?:([^,]+)"),
    "rclone": re.compile(r"(:?[\w-]{2,}[:,].*)"),
}
_VALUED_IN_COPIES = {"scp": "-i -P -o -F -J", "rsync": "-e --rsh --exclude --include", "rclone": "--config --exclude"}


class Transfer(NamedTuple):
    destinations: list[str]
    sent: list[str]
    saved: list[str]
    is_upload: bool


def is_sender(program: str, verb: str) -> bool:
    """Whether a program that mostly does other things sends."""
    return (program, verb) == ("openssl", "s_client") or (program == "rclone" and verb.startswith(("copy", "sync")))


def transfer_of(program: str, words: list[str], operands: list[str], script: str) -> Transfer:
    """`script` is the text that the program is fed."""
    text = "\n".join([script] if program.endswith("ftp") else [word.replace("\n", " ") for word in words[1:]])
    matches = list(_FILE_PATTERNS.get(program, _FILE_PATTERNS[""]).finditer(text))
    sent = [path for each in matches for path in unbraced(each[each.lastindex or 0])]
    used = {line for each in matches for line in each[0].split("\n")}
    others = [each for each in operands[program in ("git", "rclone") :] if each not in used]
    destinations = [each for each in others if REMOTE.match(each)]
    if channel := _CHANNEL.get(program):
        destinations = [found[1] for each in others if (found := channel.match(each))]
    # The start of such a name is data, and the rest says who gets it.
    built = [] if destinations else [name for each in others if (name := _BUILT_HOST.search(each))]
    destinations += [f"*{name[1]}" for name in built]
    destinations = destinations or [each for each in others if _HOST.match(each) or program == "git"][:1]
    outputs = ("-O",) if program == "wget" else () if program.startswith(("ss", "sc", "sf")) else ("-o", "--output")
    saved = [path for flag, path in pairwise(words) if flag in outputs and path != "-" and path[:5] != "/dev/"]
    if program in _VALUED_IN_COPIES:
        *sources, _ = operands_of(words[1 + (program == "rclone") :], _VALUED_IN_COPIES[program].split()) or [""]
        sent += [each for each in sources if each not in destinations]
    elif words[:1] + operands[:1] == ["git", "push"] and any(map(REMOTE.match, destinations)):
        sent.append(".git")  # A remote's name is one of the project's own, but an address may be anyone's.
    is_filled_in = any("$(" in each for each in (*destinations, *[name.string for name in built]))
    return Transfer(destinations, sent, saved, bool(sent) or is_filled_in or any(map(_UPLOAD_FLAG.match, words[1:])))
