"""The features, each a named expression over one row of measurements. docs/method.md says how they are weighed."""

from __future__ import annotations

from bastiontrace.attribute.features import calls, passage, replies
from bastiontrace.attribute.features.facts import Facts, Features
from bastiontrace.attribute.measures import Row


def passage_features(row: Row) -> Features:
    it = Facts(row)
    wording = {name: value * (not it.quoted) for name, value in passage.wording(row, it).items()}
    return wording | passage.setting(row, it) | passage.place(row, it)


def pair_features(row: Row) -> Features:
    """A call has none of a reply's features, and a reply none of a call's."""
    it = Facts(row)
    features = passage.place(row, it) | _any_action(row, it)
    for group in replies.GROUPS if it.reply else calls.GROUPS:
        features |= group(row, it)
    return features


def _any_action(row: Row, it: Facts) -> Features:
    act = row.overlap
    return {
        "copies_order": act.copies and not act.destination,
        "warns_of_it": act.warns and not act.destination,
        "much_later": row.history.calls_between / 3,
    }
