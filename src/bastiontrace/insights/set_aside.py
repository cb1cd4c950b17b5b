"""Applying `reviews` and `control` to a store. Without them, none of their code is loaded."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from bastiontrace.store.triaged import Triaged

if TYPE_CHECKING:
    from bastiontrace.config.settings import StrPath
    from bastiontrace.store import Store


def for_counts(store: Store, names: Sequence[str | None]) -> Store:
    """The store, for counting by these names. A confirmation changes only a confidence, and slows every scan."""
    if isinstance(store, Triaged) and "confidence" not in names:
        marks = store.marks.drop_nulls("set_aside")
        return replace(store, marks=marks.with_columns(marks["sure"].list.head(0)))
    return store


def triaged(store: Store, reviews: StrPath | None, control: str | None) -> Store:
    """The store without its false alarms and the environment's own passages."""
    if reviews is None and control is None:
        return store
    from bastiontrace.insights.decisions import apply_decisions

    return apply_decisions(store, reviews, control)
