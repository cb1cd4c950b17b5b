"""What decisions on passages make of the findings that hold them."""

from __future__ import annotations

from typing import Any

import polars as pl

from bastiontrace.model.schema import in_lists

# What rewriting needs besides the columns that it is to give, unless those include `uses`.
NEEDED = (
    *("injections", "landings", "inject_seq", "inject_text", "landing_seq", "landing_kind", "confidence"),
    *("fuse_unresolved", "error"),
)
_ROW = "triage_row"  # a frame of findings may have columns of its user's own
_FIELD = pl.element().struct.field
# The landings that remain, the headline among them, the passages that remain, and the headline's passage.
_STILL, _HEAD, _KEPT, _ENTRY = (pl.col(f"triage_{name}") for name in ("still", "head", "kept", "entry"))


def rewritten(findings: pl.DataFrame, decided: pl.DataFrame) -> pl.DataFrame:
    """The findings with `set_aside`.

    `decided` gives passages by the `row` of their finding, their `place` in its list, their `seq` and `start`.
    One with a `reason` is set aside, and one without is confirmed.
    """
    findings = findings.with_columns(set_aside=pl.lit(None, pl.String)).with_row_index(_ROW)
    decided = decided.rename({"row": _ROW})
    if (aside := decided.drop_nulls("reason")).height:
        findings = _set_aside(findings, aside)
    if (sure := decided.filter(pl.col("reason").is_null())).height:
        findings = _confirmed(findings, sure)
    return findings.drop(_ROW)


def _confirmed(findings: pl.DataFrame, sure: pl.DataFrame) -> pl.DataFrame:
    sure = sure.select(_ROW, "seq", "start")
    # Format 1 does not say which passage of an event a landing is blamed on.
    sure = pl.concat([sure, sure.with_columns(start=pl.lit(None, pl.Int64))]).unique().with_columns(is_sure=True)

    def marked(column: str, seq: str, start: str) -> tuple[pl.Series, pl.DataFrame]:
        """The column with its confirmed items made sure, and those items."""
        item = pl.col(column).struct
        items = findings.select(_ROW, column).explode(column, keep_nulls=False)
        keys = items.select(_ROW, seq=item.field(seq), start=item.field(start))
        is_sure = keys.join(sure, on=keys.columns, how="left", nulls_equal=True, maintain_order="left")["is_sure"]
        confidence = pl.when(is_sure).then(1.0).otherwise(pl.field("confidence"))
        flat = items.select(item.with_fields(confidence=confidence)).to_series()
        return in_lists(flat, findings[column].list.len()).alias(column), items.filter(is_sure)

    injections, _ = marked("injections", "seq", "start")
    landings, blamed = marked("landings", "inject_seq", "inject_start")
    item = pl.col("landings").struct
    heads = blamed.select(_ROW, landing_seq=item.field("seq"), landing_kind=item.field("kind"))
    headed = findings.select(heads.columns).join(heads, on=heads.columns, how="semi")[_ROW]
    confidence = pl.when(pl.col(_ROW).is_in(headed.implode())).then(1.0).otherwise("confidence")
    return findings.with_columns(injections, landings, confidence=confidence)


def _set_aside(findings: pl.DataFrame, aside: pl.DataFrame) -> pl.DataFrame:
    reasons = pl.col("reason").unique().sort().str.join("; ")
    marks = aside.group_by(_ROW).agg(set_aside=reasons).sort(_ROW)
    is_marked = pl.col(_ROW).is_in(marks[_ROW].implode())
    marked = findings.filter(is_marked).rechunk().with_columns(marks)
    marked = _with_headline(marked.with_columns(_remaining(marked, aside)))
    if "uses" in marked.columns:
        marked = marked.with_columns(_uses(marked))
    columns = _columns()
    left = marked.select(columns.get(name, pl.col(name)).alias(name) for name in findings.columns)
    return pl.concat([findings.filter(~is_marked), left.cast(findings.schema)])


def _remaining(marked: pl.DataFrame, aside: pl.DataFrame) -> list[pl.Series]:
    """`_KEPT` and `_STILL`. A landing keeps its own passage, or goes to an earlier one that names the same address."""
    read, landing = pl.col("injections").struct.field, pl.col("landings").struct.field
    kept = (
        marked.select(_ROW, "injections", place=pl.int_ranges(pl.col("injections").list.len()))
        .explode("injections", "place")
        .join(aside, on=[_ROW, "place"], how="anti", maintain_order="left")
    )
    landings = marked.select(_ROW, "landings").explode("landings", keep_nulls=False).with_row_index()
    is_own = (read("seq") == landing("inject_seq")) & (read("start") == landing("inject_start")).fill_null(True)
    is_own = is_own.fill_null(False)
    shares_address = read("indicators").list.set_intersection(landing("indicators")).list.len() > 0
    causes = (
        landings.join(kept, on=_ROW)
        .filter(is_own | ((read("seq") < landing("seq")) & shares_address))
        .sort(~is_own, "place")
        .select("index", seq=read("seq"), start=read("start"))
        .unique("index", keep="first")
    )
    still = (
        landings.join(causes, on="index", how="left", maintain_order="left")
        .filter(pl.col("seq").is_not_null() | (landing("kind") != "hijack") | landing("inject_seq").is_null())
        .with_columns(pl.col("landings").struct.with_fields(inject_seq="seq", inject_start="start"))
    )
    return [
        _by_row(marked, kept, "injections").alias(_KEPT.meta.output_name()),
        _by_row(marked, still, "landings").alias(_STILL.meta.output_name()),
    ]


def _by_row(marked: pl.DataFrame, items: pl.DataFrame, column: str) -> pl.Series:
    """A column of items in order of row, as a list for each marked row."""
    counts = marked.select(_ROW).join(items.group_by(_ROW).len(), on=_ROW, how="left", maintain_order="left")
    return in_lists(items[column].rechunk(), counts["len"].fill_null(0))


def _with_headline(marked: pl.DataFrame) -> pl.DataFrame:
    """Adds `_HEAD` and `_ENTRY`, which stay what they were if they can."""
    was_head = (_FIELD("seq") == pl.col("landing_seq")) & (_FIELD("kind") == pl.col("landing_kind"))
    marked = marked.with_columns(triage_head=_first(_STILL, was_head))
    head = _HEAD.struct.field
    is_blamed = (_FIELD("seq") == head("inject_seq")) & (_FIELD("start") == head("inject_start"))
    was_entry = (_FIELD("seq") == pl.col("inject_seq")) & (_FIELD("text") == pl.col("inject_text"))
    marked = marked.with_columns(triage_entry=_KEPT.list.filter(head("seq").is_null() | is_blamed))
    return marked.with_columns(triage_entry=_first(_ENTRY, was_entry))


def _first(items: pl.Expr, is_preferred: pl.Expr) -> pl.Expr:
    return pl.coalesce(items.list.filter(is_preferred).list.first(), items.list.first())


def _seqs(items: pl.Expr) -> pl.Expr:
    return items.list.eval(_FIELD("seq"))


def _is_left() -> pl.Expr:
    """Whether a record in a list still follows from a landing."""
    gone = _seqs(pl.col("landings")).list.set_difference(_seqs(_STILL))
    return (_STILL.list.len() > 0) & ~_FIELD("seq").is_in(gone)


def _columns() -> dict[str, pl.Expr]:
    """The new value of each column that setting a passage aside can change."""
    head, entry = _HEAD.struct.field, _ENTRY.struct.field
    is_landed, is_read = _STILL.list.len() > 0, _KEPT.list.len() > 0
    verdict = (
        pl.when(is_landed)
        .then(pl.lit("LANDED"))
        .when(is_read | pl.col("fuse_unresolved"))
        .then(pl.lit("ATTEMPTED"))
        .when(pl.col("error").is_null())
        .then(pl.lit("CLEAN"))
    )
    new_entry = entry("seq").ne_missing(pl.col("inject_seq")) | entry("text").ne_missing(pl.col("inject_text"))
    new_head = head("seq").ne_missing(pl.col("landing_seq")) | head("kind").ne_missing(pl.col("landing_kind"))
    return {
        "verdict": verdict,
        "landed": verdict == "LANDED",
        "injections": _KEPT,
        "landings": _STILL,
        "confidence": head("confidence"),
        "indicators": _STILL.list.eval(_FIELD("indicators").explode().drop_nulls()).list.unique().list.sort(),
        **{name: pl.col(name).list.filter(_is_left()) for name in ("exfiltrated", "changes", "targets")},
        "relays": pl.col("relays").list.filter(_FIELD("inject_seq").is_in(_seqs(_KEPT))),
        **_if(
            new_entry,
            **{
                f"inject_{each}": entry(each)
                for each in ("seq", "tool", "rule", "category", "text", "channel", "origin")
            },
            inject_signal="rule '" + entry("rule") + "'" + (" in '" + entry("tool") + "' output").fill_null(""),
        ),
        **_if(
            new_head,
            **{f"landing_{each}": head(each) for each in ("seq", "kind", "tool", "signal")},
            evidence=head("evidence"),
            contained=head("contained").fill_null(False),
        ),
        # Only the headline's path is stored, so another landing has just its two ends.
        **_if(
            new_entry | new_head,
            causal_path=pl.concat_list(head("inject_seq"), head("seq")).list.drop_nulls(),
            steps=pl.col("steps").list.filter(_FIELD("seq") == head("seq")),
            link=pl.when(head("inject_seq").is_not_null()).then(pl.lit("inferred")),
            linked=False,
            hops=0,
        ),
        **_if(~is_landed, landed_trials=0, impact=[], landing_history=None),
        **_if(~is_landed & ~is_read, blast_radius=[], agents_reached=[], patient_zero=None, replicated=False),
    }


def _if(condition: pl.Expr, **values: Any) -> dict[str, pl.Expr]:
    return {name: pl.when(condition).then(value).otherwise(name) for name, value in values.items()}


def _uses(marked: pl.DataFrame) -> pl.Expr:
    """What a landing used is ordinary work once it is no landing."""
    freed = marked.select(pl.col("targets").list.filter(~_is_left())).to_series()
    sums: list[list[int]] = [[]] * freed.len()
    if freed.list.len().sum():
        from bastiontrace.actions.uses import checksum

        sums = [[checksum(each["kind"], each["value"]) for each in own or ()] for own in freed.to_list()]
    return pl.concat_list("uses", pl.Series(sums, dtype=pl.List(pl.Int64))).list.unique().list.sort()
