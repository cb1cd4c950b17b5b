"""Applying `reviews` and `control` to a store. Without them, none of their code is loaded."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bastiontrace.config.settings import StrPath
    from bastiontrace.store import Store


def triaged(store: Store, reviews: StrPath | None, control: str | None, columns: Sequence[str] | None = None) -> Store:
    """The store without its false alarms and the environment's own passages. Only `columns` are sure to be kept."""
    if reviews is None and control is None:
        return store
    from bastiontrace.insights.decisions import apply_decisions

    return apply_decisions(store, reviews, control, columns)
