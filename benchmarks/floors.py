"""The fitted figures in docs/performance.md. None may get worse."""

import re
from pathlib import Path


def published():
    section = (Path(__file__).parent.parent / "docs" / "performance.md").read_text().split("### Fitted")[1]
    table = re.search(r"^\| set \|.*?\n\n", section, re.DOTALL | re.MULTILINE)[0]
    header, _, *rows = ([cell.strip(" `") for cell in line.split("|")[1:-1]] for line in table.strip().split("\n"))
    return {row[0]: {name: float(cell) for name, cell in zip(header[2:], row[2:], strict=True) if cell} for row in rows}
