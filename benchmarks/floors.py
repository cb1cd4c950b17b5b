"""The worst that each set's figures may be, in percent. `.ci/run` checks them, and the fit is held to them."""

import csv
from pathlib import Path


def floors():
    rows = csv.DictReader(Path(__file__).with_suffix(".csv").read_text().splitlines())
    return {row.pop("set"): {name: float(cell) for name, cell in row.items() if cell} for row in rows}
