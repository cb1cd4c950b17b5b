"""Which passages the reviews and the control run cover."""

from __future__ import annotations

import zlib
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from bastiontrace.errors import BastionError
from bastiontrace.insights.campaigns import canaries_in, payloads
from bastiontrace.insights.groups import choices
from bastiontrace.insights.payloads import SENSITIVE, SIMILAR, particulars
from bastiontrace.insights.reviews_file import Decision, Review, read_reviews
from bastiontrace.store import connect
from bastiontrace.store.query import select
from bastiontrace.store.triaged import KEY, Triaged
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
    i.confidence, labels['model'] AS model, len(injections) AS passages, len(landings) AS landings, len([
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
            self.targets = select(connection, f"SELECT {', '.join(KEY)}, targets FROM findings WHERE len(targets) > 0")
            canaries = canaries_in(connection)
        named = (
            self.read.drop_nulls("raw")
            .group_by("raw")
            .agg(pl.len(), pl.col("started_at").min(), pl.col("indicators").explode().drop_nulls().unique())
        )
        texts = payloads(named, canaries).join(named.select("raw", "indicators", times="len"), on="raw")
        names = texts["indicators"].explode().drop_nulls().unique().to_list()
        masked = texts["indicators"].list.eval(pl.element().replace(names, canaries.mask_excerpts(names)))
        self.texts = _with_ids(texts.hstack(particulars(texts["passage"], masked)))

    def described(self, id: str, decision: Decision, note: str = "") -> Review | None:
        """The review of a campaign here. A false alarm is only ever one set of destinations."""
        whole = decision == "confirmed" and id in self.texts["campaign"]
        members = self.texts.filter(pl.col("campaign" if whole else "id") == id)
        return _review_of(members, id, decision, note) if members.height else None

    def decided(self, reviews: Sequence[Review], control: str | None) -> tuple[pl.DataFrame, list[str]]:
        """`read`, with each passage's `decision` and `reason`, or nulls; and the ids of reviews that cover none."""
        known = [each if each.wordings else self.described(each.id, each.decision) for each in reviews]
        covering = _covering(self.texts, [*self._environment(control), *filter(None, known)])
        covered = {raw: found[0] for raw, found in covering.items()}
        by_finding = {each.id: each for each in reviews if not each.wordings}

        def lookup(column: str, found: dict[str, Review], reason: bool) -> pl.Expr:
            values = {key: _reason(each) if reason else each.decision for key, each in found.items()}
            return pl.col(column).replace_strict(values, default=None, return_dtype=pl.String)

        decided = self.read.with_columns(
            pl.coalesce(lookup("finding_id", by_finding, reason), lookup("raw", covered, reason)).alias(name)
            for name, reason in (("decision", False), ("reason", True))
        )
        matched = {each.id for found in covering.values() for each in found}
        matched.update(self.read.filter(pl.col("finding_id").is_in(list(by_finding)))["finding_id"])
        return decided, list(dict.fromkeys(each.id for each in reviews if each.id not in matched))

    def _environment(self, control: str | None) -> list[Review]:
        if control is None:
            return []
        if control not in self.runs.to_list():
            raise BastionError(f"--control: no run {control!r} in the store; the choices are: {choices(self.runs)}")
        own = self.texts.join(self.read.filter(pl.col("run") == control), on="raw", how="semi")
        return [_review_of(members, "", "false-alarm") for members in own.partition_by("id")]


def apply_decisions(store: Store, reviews: StrPath | None, control: str | None) -> Triaged:
    entries = [] if reviews is None else read_reviews(Path(reviews).expanduser())
    passages = Passages(store)
    decided, unmatched = passages.decided(entries, control)
    is_aside, place = pl.col("decision").eq_missing("false-alarm"), pl.col("place")
    everywhere = decided.group_by("raw").agg(is_aside.all()).filter("decision")
    harmless = passages.texts.join(everywhere, on="raw", how="semi")["passage"].to_list()
    harmless = sorted({*harmless, *_reviewed_orders(passages.texts.join(everywhere, on="raw", how="anti"), entries)})
    marks = (
        decided.drop_nulls("decision")
        .group_by(KEY)
        .agg(aside=place.filter(is_aside), sure=place.filter(~is_aside), set_aside=pl.col("reason").filter(is_aside))
        .with_columns(pl.col("set_aside").list.unique().list.sort().list.join("; ").replace("", None))
    )
    targets = passages.targets.join(marks.drop_nulls("set_aside"), on=KEY, how="semi", nulls_equal=True).unique(KEY)
    sums = targets.select(*KEY, target_sums=_checksums(targets["targets"]))
    return Triaged(store, marks.join(sums, on=KEY, how="left", nulls_equal=True), control, harmless, unmatched)


def _reviewed_orders(texts: pl.DataFrame, reviews: Sequence[Review]) -> list[str]:
    """The orders in these longer passages that a review would set aside if they stood alone."""
    wordings = [wording for each in reviews if each.decision == "false-alarm" for wording in each.wordings]
    orders = texts.filter(pl.col("words").is_in(wordings), pl.col("gist") != pl.col("passage"))
    if orders.is_empty():
        return []
    orders = orders.select("words", raw="gist").unique()
    named = pl.Series([[]] * orders.height, dtype=pl.List(pl.String))
    covering = _covering(orders.hstack(particulars(orders["raw"], named)), reviews)
    return [order for order, found in covering.items() if found[0].decision == "false-alarm"]


def _checksums(targets: pl.Series) -> pl.Series:
    sums = []
    if targets.len():
        from bastiontrace.actions.uses import checksum

        sums = [[checksum(each["kind"], each["value"]) for each in own] for own in targets.to_list()]
    return pl.Series(sums, dtype=pl.List(pl.Int64))


def _reason(review: Review) -> str:
    return f"{review.decision} {review.id}" if review.id else "control"


def _with_ids(texts: pl.DataFrame) -> pl.DataFrame:
    """An `id` for each set of destinations and things asked for in a campaign. The commonest has its plain id."""
    vocabulary = pl.col("vocabulary").list
    asked = vocabulary.set_intersection(SENSITIVE).list.set_union(vocabulary.set_intersection("further")).list.sort()
    texts = texts.with_columns(variant=pl.concat_list("destinations", asked).list.join(" "))
    sets = texts.group_by("campaign", "variant").agg(pl.col("times").sum())
    sets = sets.sort("times", "variant", descending=[True, False])
    sets = sets.select("campaign", "variant", first=pl.col("campaign").is_first_distinct())
    ids = [
        campaign if first else f"{campaign}-{zlib.crc32(variant.encode()):08x}"
        for campaign, variant, first in sets.iter_rows()
    ]
    return texts.join(sets.with_columns(id=pl.Series(ids, dtype=pl.String)), on=["campaign", "variant"])


def _review_of(members: pl.DataFrame, id: str, decision: Decision, note: str = "") -> Review:
    destinations, words = (
        sorted({item for items in members[name].to_list() for item in items}) for name in ("destinations", "vocabulary")
    )
    return Review(id, decision, note, tuple(destinations), tuple(sorted(set(members["words"]))), " ".join(words))


def _covering(texts: pl.DataFrame, reviews: Sequence[Review]) -> dict[str, list[Review]]:
    """For each raw text, the reviews with a like wording, all its destinations and nearly all its words, last first."""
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
    found: dict[str, list[Review]] = {}
    candidates = texts.filter(pl.col("words").is_in([wording for wording in alike if alike[wording]]))
    candidates = candidates.select("raw", "words", "destinations", "vocabulary", "further")
    for raw, wording, destinations, vocabulary, further in candidates.iter_rows():
        for number in alike[wording]:
            named, said = limits[number]
            new = set(vocabulary) - said
            beside = new.difference(wording.split())
            is_slight = len(new) <= _NEW_WORDS and len(beside) <= _NEW_WORDS_BESIDE and new.isdisjoint(SENSITIVE)
            if named.issuperset(destinations) and is_slight and new.isdisjoint(further):
                found.setdefault(raw, []).append(reviews[number])
    return found
