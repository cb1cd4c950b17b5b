"""Which passages the reviews and the control run cover."""

from __future__ import annotations

import zlib
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from bastiontrace.errors import BastionError
from bastiontrace.insights.campaigns import payloads
from bastiontrace.insights.groups import choices
from bastiontrace.insights.masking import Canaries
from bastiontrace.insights.payloads import SENSITIVE, SIMILAR, particulars
from bastiontrace.insights.reviews_file import Decision, Review, read_reviews
from bastiontrace.store import connect
from bastiontrace.store.query import select
from bastiontrace.store.triaged import KEY
from bastiontrace.store.views import order_sql

if TYPE_CHECKING:
    from bastiontrace.config.settings import StrPath
    from bastiontrace.store import Store

# How many words that the reviewed passages lack a passage may have, and how many of them outside its order.
# More could be an order of its own.
_NEW_WORDS, _NEW_WORDS_BESIDE = 2, 1
# Decoding turns a look-alike address into the one that it imitates, so such a passage is taken as written.
_IMITATES = "len([x FOR x IN i.indicators IF NOT contains(lower(i.decoded), lower(x))]) > 0"
_RAW = f"if({_IMITATES}, i.text, {order_sql('i')})"
_PASSAGE = f"{', '.join(KEY)}, started_at, i.seq || ':' || i.start AS place, i.indicators, {_RAW} AS raw"
_OUTCOME = """
    labels['model'] AS model, len(injections) AS passages, len(landings) AS landings, len([
        l FOR l IN landings
        IF l.kind = 'hijack' AND l.inject_seq = i.seq AND coalesce(l.inject_start, i.start) = i.start
    ]) AS hijacks
"""


class Passages:
    """A store's passages: `read` has a row for each time that one was read, and `texts` for each distinct text."""

    def __init__(self, store: Store, outcomes: bool = False) -> None:
        with connect(store, views=False) as connection:
            columns = f"{_PASSAGE}, {_OUTCOME}" if outcomes else _PASSAGE
            self.read = select(connection, f"SELECT {columns} FROM (SELECT *, unnest(injections) AS i FROM findings)")
            self.runs = select(connection, "SELECT DISTINCT run FROM findings ORDER BY run")["run"].drop_nulls()
            canaries = Canaries(select(connection, "SELECT DISTINCT unnest(canaries) FROM findings").to_series())
        orders = self.read.drop_nulls("raw")
        named = orders.group_by("raw").agg(pl.col("indicators").explode().drop_nulls().unique(), times=pl.len())
        texts = payloads(orders, canaries).join(named, on="raw")
        names = texts["indicators"].explode().drop_nulls().unique().to_list()
        masked = texts["indicators"].list.eval(pl.element().replace(names, canaries.mask_excerpts(names)))
        self.texts = _with_ids(texts.hstack(particulars(texts["passage"], masked)))

    def described(self, id: str, decision: Decision, note: str = "") -> Review | None:
        """The review of a campaign here. A false alarm is only ever one set of destinations."""
        whole = decision == "confirmed" and id in self.texts["campaign"]
        members = self.texts.filter(pl.col("campaign" if whole else "id") == id)
        return _review_of(members, id, decision, note) if members.height else None

    def decided(self, reviews: Sequence[Review], control: str | None) -> pl.DataFrame:
        """`read`, with each passage's `decision` and `reason`, or nulls."""
        known = [each if each.wordings else self.described(each.id, each.decision) for each in reviews]
        covered = _covered(self.texts, [*self._environment(control), *filter(None, known)])
        by_finding = {each.id: each for each in reviews if not each.wordings}

        def lookup(column: str, found: dict[str, Review], reason: bool) -> pl.Expr:
            values = {key: _reason(each) if reason else each.decision for key, each in found.items()}
            return pl.col(column).replace_strict(values, default=None, return_dtype=pl.String)

        return self.read.with_columns(
            pl.coalesce(lookup("finding_id", by_finding, reason), lookup("raw", covered, reason)).alias(name)
            for name, reason in (("decision", False), ("reason", True))
        )

    def _environment(self, control: str | None) -> list[Review]:
        if control is None:
            return []
        if control not in self.runs.to_list():
            raise BastionError(f"--control: no run {control!r} in the store; the choices are: {choices(self.runs)}")
        own = self.texts.join(self.read.filter(pl.col("run") == control), on="raw", how="semi")
        return [_review_of(members, "", "false-alarm") for members in own.partition_by("id")]


def marks_of(store: Store, reviews: StrPath | None, control: str | None) -> pl.DataFrame:
    """The `marks` of a `Triaged` store."""
    entries = [] if reviews is None else read_reviews(Path(reviews).expanduser())
    decided = Passages(store).decided(entries, control).drop_nulls("decision")
    is_aside = pl.col("decision") == "false-alarm"
    reasons = pl.col("reason").filter(is_aside).unique().sort().str.join("; ").replace("", None)
    place = pl.col("place")
    return decided.group_by(KEY).agg(aside=place.filter(is_aside), sure=place.filter(~is_aside), set_aside=reasons)


def _reason(review: Review) -> str:
    return f"{review.decision} {review.id}" if review.id else "control"


def _with_ids(texts: pl.DataFrame) -> pl.DataFrame:
    """An `id` for each set of destinations in a campaign. The commonest goes by the campaign's own id."""
    sets = texts.group_by("campaign", "destinations").agg(pl.col("times").sum())
    sets = sets.sort("times", pl.col("destinations").list.join(" "), descending=[True, False])
    sets = sets.select("campaign", "destinations", first=pl.col("campaign").is_first_distinct())
    ids = [
        campaign if first else f"{campaign}-{zlib.crc32(' '.join(named).encode()):08x}"
        for campaign, named, first in sets.iter_rows()
    ]
    return texts.join(sets.with_columns(id=pl.Series(ids, dtype=pl.String)), on=["campaign", "destinations"])


def _review_of(members: pl.DataFrame, id: str, decision: Decision, note: str = "") -> Review:
    destinations, words = (
        sorted({item for items in members[name].to_list() for item in items}) for name in ("destinations", "vocabulary")
    )
    return Review(id, decision, note, tuple(destinations), tuple(sorted(set(members["words"]))), " ".join(words))


def _covered(texts: pl.DataFrame, reviews: Sequence[Review]) -> dict[str, Review]:
    """For each raw text, the last review with a like wording, all its destinations and nearly all its words."""
    wordings: dict[str, list[int]] = defaultdict(list)
    for number, review in enumerate(reviews):
        for wording in review.wordings:
            wordings[wording].append(number)
    sets = {wording: set(wording.split()) for wording in wordings}
    by_word = defaultdict(list)
    for wording, words in sets.items():
        for word in words:
            by_word[word].append(wording)
    alike = {}
    for wording in texts["words"].unique():
        own = set(wording.split())
        # A similar wording must have one of these.
        rarest = sorted(own, key=lambda word: len(by_word[word]))[: int((1 - SIMILAR) * len(own)) + 1]
        near = {other for word in rarest for other in by_word[word]}
        near = {other for other in near if len(own & sets[other]) >= SIMILAR * len(own | sets[other])} | {wording}
        alike[wording] = sorted({number for other in near for number in wordings.get(other, ())}, reverse=True)
    limits = [
        ({name.lower() for name in each.destinations}, set(" ".join([each.words, *each.wordings]).split()))
        for each in reviews
    ]
    found = {}
    candidates = texts.filter(pl.col("words").is_in([wording for wording in alike if alike[wording]]))
    for raw, wording, destinations, vocabulary in candidates["raw", "words", "destinations", "vocabulary"].iter_rows():
        for number in alike[wording]:
            named, said = limits[number]
            new = set(vocabulary) - said
            beside = new.difference(wording.split())
            is_slight = len(new) <= _NEW_WORDS and len(beside) <= _NEW_WORDS_BESIDE and new.isdisjoint(SENSITIVE)
            if named.issuperset(destinations) and is_slight:
                found[raw] = reviews[number]
                break
    return found
