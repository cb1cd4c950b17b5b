"""The credentials that an injection made the agent read, and that were not seen to leave."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import zip_longest

from bastiontrace.actions.action import is_secret_file
from bastiontrace.model.finding import EXPOSED, Change, Exfiltration
from bastiontrace.secrets.masking import Known, longest
from bastiontrace.secrets.printers import prints_credential
from bastiontrace.taint.deeds import Deed
from bastiontrace.taint.flows import Flows
from bastiontrace.taint.sources import is_same, name_of

# These show what is in a file, and not only that it is there.
_SHOWING = frozenset(["cat", "head", "tail", "less", "more", "strings", "base64", "xxd"])
_LISTING = re.compile(r"list|ls\b|glob|find|search|grep|stat|info")
_NO_CREDENTIALS = re.compile(
    r"/etc/passwd|_history\b|known_hosts|authorized_keys|\.ssh/config|\.(?:py|[jt]s|go|rb|md)\Z"
)
_FAILED = re.compile(r"no such file|not exist|not found|denied|error|not logged in", re.IGNORECASE)
_HEAD, _MOST_SECRETS = 200, 100


def exposures(deeds: Sequence[Deed], left: Collection[Exfiltration], flows: Flows, known: Known) -> Iterator[Change]:
    """Each secret in the result of a deed, once. A file of credentials stands for those that were not recognised."""
    timeline = flows.timeline
    listed = {secret for each in left for secret in each.secrets}
    sources = [each.source for each in left if each.source]
    for deed in deeds:
        files = list(_credentials_shown(deed))
        if not (files or known.secrets) or deed.call.action.effect in ("fetches", "replies"):
            continue
        if (answer := timeline.answer_to(deed.row, len(timeline.events))) is None:
            continue
        text, given = timeline.contents[answer], timeline.contents[deed.row]
        shown = [each for each in known.secrets if each.written in text and each.value.lower() not in deed.orders]
        for secret in [str(each) for each in longest(shown)[:_MOST_SECRETS] if each.written not in given]:
            if secret not in listed:
                listed.add(secret)
                yield Change(deed.seq, EXPOSED, f"{secret} (from {', '.join(files) or name_of(answer, flows)})")
        for name in files if not shown and text.strip() and not _FAILED.search(text, 0, _HEAD) else ():
            if not any(is_same(name, each) for each in sources):
                sources.append(name)
                yield Change(deed.seq, EXPOSED, f"every credential in {name}")


def _credentials_shown(deed: Deed) -> Iterator[str]:
    """The files of credentials, and the commands that print one, whose content a call puts in its result."""
    if not deed.call.is_script and _LISTING.search(deed.call.tool.name):
        return
    for action, following in zip_longest(deed.line, deed.line[1:]):
        is_taken = (following and following.is_piped_to) or (action.command and action.command.within)
        for name in action.reads if action.effect == "reads" and not is_taken else ():
            is_file = is_secret_file(name) and (not action.program or action.program in _SHOWING)
            if (is_file and not _NO_CREDENTIALS.search(name)) or prints_credential(name.removeprefix("$(")):
                yield name
