"""The report: one HTML page that needs no network."""

from __future__ import annotations

import base64
import hashlib
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlencode

import msgspec
import polars as pl
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from bastiontrace.config.settings import StrPath
from bastiontrace.errors import BastionError
from bastiontrace.insights.files import write_whole
from bastiontrace.insights.overview import overview
from bastiontrace.insights.set_aside import triaged
from bastiontrace.render.table import counted, listed, percentage, shortened
from bastiontrace.render.terminal import printable
from bastiontrace.version import __version__

if TYPE_CHECKING:
    from bastiontrace.store import Store

_PARTS = Path(__file__).with_name("page")
# The script compares no more of a name than this.
_LONGEST_FILTER = 200


def report(
    store: Store,
    out: StrPath = "report.html",
    *,
    title: str | None = None,
    reviews: StrPath | None = None,
    control: str | None = None,
) -> pl.DataFrame:
    """Write the page. Returns its headline counts, with how many traces its table has `listed` and `left_out`."""
    store = triaged(store, reviews, control)
    if Path(out).suffix.lower() not in (".html", ".htm"):
        raise BastionError(f"cannot write the report to {str(out)!r}; give a name that ends in .html")
    facts = overview(store)
    environment = Environment(
        loader=FileSystemLoader(_PARTS),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "number": "{:,}".format,
        "percent": percentage,
        "counted": counted,
        "listed": listed,
        "view": lambda filters: "#" + urlencode({name: value[:_LONGEST_FILTER] for name, value in filters.items()}),
        "shown": lambda text, width=120: shortened(printable(text), width),
    }
    script, traces = (_PARTS / "report.js").read_text("utf-8"), facts["traces"]
    page = environment.get_template("report.html").render(
        facts,
        title=title or "Prompt injection report",
        version=__version__,
        style=(_PARTS / "report.css").read_text("utf-8"),
        script=script,
        # The page lets this one script run and nothing load, whatever trace text might slip in.
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        # With no `<` in it, nothing can end the element that holds it.
        data=msgspec.json.encode(traces).decode().replace("<", r"\u003c"),
    )
    write_whole(Path(out), page)
    return pl.DataFrame([facts["totals"] | {"listed": traces["count"], "left_out": sum(traces["left_out"].values())}])
