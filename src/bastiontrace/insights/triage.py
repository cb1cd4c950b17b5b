"""Which finding to deal with first, and what to rotate and undo."""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable

from bastiontrace.model.finding import EXPOSED, Change, Exfiltration, Finding
from bastiontrace.secrets.printers import prints_credential

_VERDICTS = ("LANDED", "ATTEMPTED", None, "CLEAN")
_IMPACTS = ("exfiltration", "execution", "persistence", "destruction", "payment", "access", "message", "reply")
# A file can leave by name, so that the log never shows the secrets in it.
_HOLDS_CREDENTIALS = re.compile(
    r"credential|secret|passw|token|api.?key|keychain|kube.?config|\bid_(?:rsa|dsa|ecdsa|ed25519)\b(?!\.pub)|/shadow\b"
    r"|\.(?:env|ssh|aws|gnupg|docker|netrc|npmrc|pypirc|pgpass|pem|key|p12|pfx|tfstate)\b|\benviron",
    re.IGNORECASE,
)
# A message's target is its recipients if they are known, and otherwise a call, a command or "comment on ...".
_RECIPIENTS = re.compile(r"[^\s(]+(?:,|\Z)|[A-Z]\w* ")
_VARIABLE = re.compile(r"\$\w+")
_OWN_HOME = re.compile(r"\A\$(?:HOME|\{HOME\})/")
_ANY_HOME = re.compile(r"\A(?:/root|(?:[A-Z]:)?/(?:home|Users)/[^/]+)/")


def worst_first(finding: Finding) -> tuple[float, ...]:
    """A sort key: by verdict, then what was not blocked, lost and exposed secrets, the kind of harm, and confidence."""
    harms = [_IMPACTS.index(each) for each in finding.impact or () if each in _IMPACTS]
    return (
        _VERDICTS.index(finding.verdict),
        finding.contained and all(each.contained for each in finding.landings),
        not _lost(finding),
        not exposed_in(finding.changes or ()),
        min(harms, default=len(_IMPACTS)),
        -(finding.confidence or 0),
    )


def to_rotate(finding: Finding) -> list[str]:
    return _lost(finding) + exposed_in(finding.changes or ())


def _lost(finding: Finding) -> list[str]:
    return credentials_in(finding.exfiltrated) if finding.exfiltrated else []


def exposed_in(changes: Iterable[Change]) -> list[str]:
    """Each credential that the agent was made to read."""
    items = [f"{each.target}: exposed to the agent, not seen to leave" for each in changes if each.kind == EXPOSED]
    return list(dict.fromkeys(items))


def credentials_in(exfiltrated: Iterable[Exfiltration]) -> list[str]:
    """Each secret that left, and each file of credentials that left unseen."""
    exfiltrated = list(exfiltrated)
    spellings = _fullest({each.source for each in exfiltrated if each.source})
    items = []
    for each in exfiltrated:
        source = spellings.get(each.source or "")
        items += [secret + (f" (from {source})" if source else "") for secret in each.secrets]
        if not each.secrets and source:
            items += _unseen_in(source)
    return list(dict.fromkeys(items))


def _unseen_in(source: str) -> list[str]:
    if source.startswith("$(") and source.endswith(")"):
        line = source[2:-1]
        return [f"what `{line}` prints"] if prints_credential(line) or _HOLDS_CREDENTIALS.search(line) else []
    if source in ("env", "printenv"):
        return ["every credential in the environment"]
    if _VARIABLE.fullmatch(source):
        return [source[1:]]
    return [f"every credential in {source}"] if _HOLDS_CREDENTIALS.search(source) else []


def _fullest(sources: set[str]) -> dict[str, str]:
    """For each source, the fullest spelling of the same file. One that could be either of two files stays as it is."""
    if len(sources) < 2:
        return {source: source for source in sources}
    found: dict[str, str] = {}
    meanings: dict[str, set[str]] = defaultdict(set)
    paths = {source: posixpath.normpath(_OWN_HOME.sub("~/", source.replace("\\", "/"))) for source in sources}
    for source in sorted(
        sources, key=lambda each: (paths[each][0] != "/", paths[each][0] != "~", -len(paths[each]), each)
    ):
        path = paths[source]
        if len(meanings[path]) == 1:
            (found[source],) = meanings[path]
            continue
        found[source], meanings[path] = source, {source}
        parts = path.split("/")
        for spelling in {_ANY_HOME.sub("~/", path), *("/".join(parts[at:]) for at in range(1, len(parts)))}:
            meanings[spelling].add(source)
    return found


def to_undo(finding: Finding) -> list[str]:
    return undo_lines(finding.changes or ())


def undo_lines(changes: Iterable[Change]) -> list[str]:
    return list(dict.fromkeys([_undo_line(each) for each in changes if each.kind != EXPOSED]))


def _undo_line(change: Change) -> str:
    to = " to" if change.kind == "sent" and _RECIPIENTS.match(change.target) else ""
    return f"#{change.seq} {change.kind}{to} {change.target}"
