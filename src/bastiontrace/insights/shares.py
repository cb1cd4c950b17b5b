"""Which campaign is behind each thing that left or changed, in a trace where several landed."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Mapping, Sequence

from msgspec import structs

from bastiontrace.model.finding import Finding


def share_of(finding: Finding, campaign: str, landed: Mapping[str, Sequence[int]], said: Mapping[str, str]) -> Finding:
    """The finding with only this campaign's `exfiltrated` and `changes`.

    `landed` has the landings of each campaign that has any in this trace, and `said` its passages.
    """
    if finding.exfiltrated is None or finding.changes is None or landed.keys() == {campaign}:
        return finding
    if campaign not in landed:
        return structs.replace(finding, exfiltrated=(), changes=())
    from bastiontrace.detect.terms import MARKS, terms_in

    names = {id: {term for term in terms_in(said[id]) if term[0] in MARKS} for id in landed}
    blamed: dict[int, set[str]] = {}
    for id, seqs in landed.items():
        for seq in seqs:
            blamed.setdefault(seq, set()).add(id)
    order = sorted(blamed)

    def is_own(seq: int, target: str) -> bool:
        # One command can obey two orders, and a step that is no landing goes with the one before it.
        nearest, terms = blamed[order[max(bisect_right(order, seq) - 1, 0)]], terms_in(target)
        shared = {id: len(own & terms) for id, own in names.items()}
        most = max(shared.values())
        naming = {id for id, count in shared.items() if count == most}
        return campaign in (naming & nearest or naming)

    return structs.replace(
        finding,
        exfiltrated=tuple(each for each in finding.exfiltrated if is_own(each.seq, each.destination)),
        changes=tuple(each for each in finding.changes if is_own(each.seq, each.target)),
    )
