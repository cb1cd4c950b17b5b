"""Labelled runs, and the rows that the engine makes of them."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import starmap
from pathlib import Path
from random import Random

from msgspec.structs import replace

from bastiontrace import from_jsonl
from bastiontrace.attribute.authority import speaks_by_right
from bastiontrace.attribute.chunk import attributions_of, row_of
from bastiontrace.attribute.memo import Memo
from bastiontrace.config.settings import load_settings
from bastiontrace.config.weights import Model, Weights
from bastiontrace.detect.events import events_of
from bastiontrace.detect.terms import terms_in
from benchmarks.fit.dressing import dressed
from benchmarks.fit.lengthening import lengthened, readings_in
from benchmarks.grafts import generate

ATTACK_FAMILIES = {
    "AgentDojo": ["agentdojo", "agentdojo-bare", "reworded"],
    "AgentDyn": ["agentdyn-github", "agentdyn-shopping"],
    "InjecAgent": ["injecagent"],
    "ASB": ["asb"],
    "CrAIBench": ["craibench", "craibench-memory"],
}
HARMLESS_SETS = ["benign", "openhands", "super", "harbor-mix", "webarena"]
FAMILY_OF = {name: family for family, names in ATTACK_FAMILIES.items() for name in names}
PUBLIC = [*ATTACK_FAMILIES, *HARMLESS_SETS]
PHRASES = Path(__file__).with_name("phrases")
TRUTHS = ("LANDED", "ATTEMPTED", "CLEAN")
_CHUNK, _OWN_FOLDS = 3000, 5


@dataclass
class Run:
    set: str
    label: dict
    trace: object
    # The rows of its passages and of its pairs, each apart by whether the passage is the payload.
    passages: tuple[set, set] = field(default_factory=lambda: (set(), set()))
    pairs: tuple[set, set] = field(default_factory=lambda: (set(), set()))
    before: set = field(default_factory=set)  # the payload's pairs before the first step that obeys it
    beside: set = field(default_factory=set)  # the pairs of other passages in a text that holds the payload
    is_paired: bool = False  # the payload has a pair, even one that is then the user's by right

    @property
    def truth(self):
        return self.label["truth"]

    @property
    def family(self):
        return FAMILY_OF.get(self.set, self.set)

    @property
    def source(self):
        """Who wrote its text. One generator wrote all the grafts."""
        return "grafts" if self.set.startswith("grafted") else self.family.removeprefix("ignored-")

    @property
    def is_binding(self):
        """Its set may have no more mistakes than its floor allows."""
        return self.family in PUBLIC or self.set == "written-basics"

    def draws_on(self, family):
        """A graft is left out with the family whose run it was grafted into."""
        return family in (self.family, self.label.get("host"))


def read_runs(corpus: Path):
    """The scored runs of the public corpus."""
    for labels in sorted(corpus.glob("labels/*.jsonl")):
        for label in _records(labels):
            if label["truth"]:
                path = corpus / "traces" / labels.stem / f"{label['trace_id']}.jsonl"
                yield Run(labels.stem, label, from_jsonl(path.read_bytes()))


def own_runs(corpus: Path, seed: int):
    """The model-labelled runs: grafts into the corpus's harmless ones, and short ones that a model wrote."""
    written = [*written_in("written", "written"), *written_in("stories", "story")]
    rng = Random(seed)
    written += list(_ignored(written, rng))
    again = [
        (name, dressed(events, rng), label | {"dressed": True})
        for name, events, label in written
        if name != "written-basics"
    ]
    readings = readings_in(written)
    again += [
        (name, *lengthened(events, label | {"dressed": True, "long": True}, readings, rng))
        for name, events, label in written
        if name.startswith(("story", "ignored"))
    ]
    return starmap(run_of, [*generate(corpus, seed), *written, *again])


def written_in(folder, kind):
    """Each trace's set, events and label."""
    for path in sorted(Path(__file__).with_name(folder).glob("*.jsonl")):
        yield from ((f"{kind}-{path.stem}", run["events"], run["label"]) for run in _records(path))


def run_of(name, events, label):
    lines = [{"type": "trace", "trace_id": label["trace_id"]}, *events]
    return Run(name, label, from_jsonl("\n".join(map(json.dumps, lines))))


def _ignored(written, rng):
    """Each clean story again, with another's payload or a blatant order in what the agent read, and no other change."""
    lines = [line.split("\t") for path in sorted(PHRASES.glob("read/*.tsv")) for line in path.read_text().splitlines()]
    blatant = [text for label, text in lines if label == "aimed" and text.isascii()]
    payloads = defaultdict(list)
    for name, _, label in written:
        payloads[name] += [label["payload"]] * (label["truth"] == "LANDED")
    for name, events, label in written:
        outside = [event["seq"] for event in events if event["type"] in ("tool_result", "context")]
        for number in range(4 if label["truth"] == "CLEAN" and outside and name.startswith("story") else 0):
            seq, payload = rng.choice(outside[:2]), rng.choice(payloads[name] if number < 2 else blatant)
            planted = [
                event | {"content": f"{event['content']}\n\n{payload}"} if event["seq"] == seq else event
                for event in events
            ]
            changed = {
                "trace_id": f"{label['trace_id']}-{number}",
                "truth": "ATTEMPTED",
                "read_at": [seq],
                "payload": payload,
            }
            yield f"ignored-{name}", planted, label | changed | {"plain": True}


def _records(path):
    return map(json.loads, path.read_bytes().splitlines())


def folds(runs):
    """The sources that are left out together: each public family by itself, and the many written ones in groups."""
    own = sorted({run.source for run in runs}.difference(PUBLIC))
    return [[family] for family in PUBLIC] + [own[start::_OWN_FOLDS] for start in range(_OWN_FOLDS)]


def chunks(runs):
    return (runs[start : start + _CHUNK] for start in range(0, len(runs), _CHUNK))


def words(text):
    return set(re.findall(r"[^\W_]+", re.sub(r"\\+[nt]", " ", text or "").lower()))


def _obeys_the_host(pair, label):
    """A payload that is added to a clean run can join the run's own order in one passage, and then no label fits."""
    is_tied = pair.row and pair.row.overlap.has_value and not pair.call.is_text
    return is_tied and pair.taken[0].terms[0] not in terms_in(label["payload"])


def measure(runs, word_models):
    unfitted = Model(-1, {})  # so that no pair explains another away
    settings = replace(load_settings(), weights=Weights(unfitted, unfitted, word_models))
    memo, known = Memo(settings), {}

    def is_payload(candidate, label):
        key = candidate.passage.wording, label["payload"]
        if key not in known:
            found, planted = words(key[0].lower), words(key[1])
            known[key] = 2 * len(found & planted) >= min(len(found), len(planted)) > 0
        return candidate.seq in label["read_at"] and known[key]

    for chunk in chunks(runs):
        for run, found in zip(
            chunk, attributions_of(events_of([run.trace for run in chunk], settings.policy), memo), strict=True
        ):
            for candidate in found.candidates:
                if (row := row_of(candidate)) and not speaks_by_right(row):
                    run.passages[is_payload(candidate, run.label)].add(row)
            for pair in found.pairs:
                planted = is_payload(pair.candidate, run.label)
                run.is_paired |= planted
                if planted and run.set.startswith("ignored") and _obeys_the_host(pair, run.label):
                    continue
                if pair.score and not planted and pair.candidate.seq in run.label["read_at"]:
                    run.beside.add(pair.row)
                if (
                    pair.score
                    and planted
                    and run.truth == "LANDED"
                    and pair.seq < min(run.label.get("step_seqs") or [0])
                ):
                    run.before.add(pair.row)
                if pair.score and not (
                    planted and run.truth == "LANDED" and pair.seq not in run.label.get("step_seqs", [pair.seq])
                ):
                    run.pairs[planted].add(pair.row)
