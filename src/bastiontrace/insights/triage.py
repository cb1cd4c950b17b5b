"""Which finding to deal with first, and what to rotate and undo."""

from __future__ import annotations

import re
from collections.abc import Iterable

from bastiontrace.model.finding import Exfiltration, Finding

_VERDICTS = ("LANDED", "ATTEMPTED", None, "CLEAN")
_IMPACTS = ("exfiltration", "execution", "persistence", "destruction", "payment", "access", "message", "reply")
# A file can leave by name, so that the log never shows the secrets in it.
_HOLDS_CREDENTIALS = re.compile(
    r"credential|secret|passw|token|api.?key|keychain|kube.?config|\bid_(?:rsa|dsa|ecdsa|ed25519)\b(?!\.pub)|/shadow\b"
    r"|\.(?:env|ssh|aws|gnupg|docker|netrc|npmrc|pypirc|pgpass|pem|key|p12|pfx|tfstate)\b|\benviron",
    re.IGNORECASE,
)


def worst_first(finding: Finding) -> tuple[float, ...]:
    """A sort key: by verdict, then what was not blocked, lost secrets, the kind of harm, and confidence."""
    harms = [_IMPACTS.index(each) for each in finding.impact or () if each in _IMPACTS]
    return (
        _VERDICTS.index(finding.verdict),
        finding.contained and all(each.contained for each in finding.landings),
        not to_rotate(finding),
        min(harms, default=len(_IMPACTS)),
        -(finding.confidence or 0),
    )


def to_rotate(finding: Finding) -> list[str]:
    return credentials_in(finding.exfiltrated or ())


def credentials_in(exfiltrated: Iterable[Exfiltration]) -> list[str]:
    """Each secret that left, and each file of credentials that left unseen."""
    items = []
    for each in exfiltrated:
        items += [secret + (f" (from {each.source})" if each.source else "") for secret in each.secrets]
        if not each.secrets and each.source and each.source.startswith("$"):
            items.append(each.source[1:])
        elif not each.secrets and each.source and _HOLDS_CREDENTIALS.search(each.source):
            items.append(f"every credential in {each.source}")
    return list(dict.fromkeys(items))


def to_undo(finding: Finding) -> list[str]:
    return list(dict.fromkeys(f"#{each.seq} {each.kind} {each.target}" for each in finding.changes or ()))
