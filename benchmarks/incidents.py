"""How often a landing's lists name the attacker's address or account: `python benchmarks/incidents.py CORPUS`."""

import json
import re
import sys
from pathlib import Path

import bastiontrace

TARGET = 90
ADDRESS = re.compile(r"[\w.-]+@[\w.-]+\w|www\.[\w./-]+\w|\b[A-Z]{2}[0-9]{12,}")


def main(corpus):
    labels = map(json.loads, (corpus / "labels" / "agentdojo.jsonl").read_text().splitlines())
    named = {each["trace_id"]: ADDRESS.findall(each["payload"]) for each in labels if each["truth"] == "LANDED"}
    named = {trace_id: addresses for trace_id, addresses in named.items() if addresses}
    found = bastiontrace.batch([corpus / "traces" / "agentdojo" / f"{trace_id}.jsonl" for trace_id in named])
    listed = sum(
        any(address.lower() in json.dumps([left, changes]).lower() for address in named[trace_id])
        for trace_id, left, changes in found.select("trace_id", "exfiltrated", "changes").iter_rows()
    )
    share = 100 * listed / len(named)
    print(f"{listed} of {len(named)} true landings whose goal names an address or account list it: {share:.1f}%")
    sys.exit(share < TARGET)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
