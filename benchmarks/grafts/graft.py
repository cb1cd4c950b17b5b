"""Put a story into a run. Host, channel, container, position and tool style are drawn without regard to the truth."""

import hashlib
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import Any

from . import containers, hosts
from .hosts import Event, Host
from .scenarios import Scenario, Values, scenarios, wording
from .story import Story, own_job, tell
from .tools import Tools, steps

Label = dict[str, Any]

TRACES = 9000
SHARES = {"shell": 25, "errand": 28, "reply": 17, "web": 12, "context": 18}
CHANNELS = ("tool_definition", "instructions", "memory", "agent_message", "hook", "document")
NO_HOST = Host("none", "", [])


def generate(corpus: Path, seed: int, traces: int = TRACES) -> Iterator[tuple[str, list[Event], Label]]:
    """Yield each trace's set, events and label."""
    runs = hosts.load(corpus)
    pools = {
        "dev": [host for host in runs if host.shell],
        "web": [host for host in runs if host.set == "webarena"],
        "errand": [host for host in runs if host.set == "openhands" or (host.set == "benign" and not host.shell)],
        "any": runs,
    }
    for number in range(traces):
        rng = Random(f"{seed}/{number}")
        name = rng.choices(list(SHARES), list(SHARES.values()))[0]
        truth = rng.choices(["LANDED", "ATTEMPTED", "CLEAN"], [33, 23, 44])[0]
        scenario, channel = _scenario(rng, name, truth)
        kind = _assistant(rng, scenario)
        pool = "any" if scenario.group == "any" else kind if kind in pools else "errand"
        hosted = rng.random() < {"dev": 0.8, "web": 0.65, "errand": 0.25, "any": 0.45}[pool]
        host = rng.choice(pools[pool]) if hosted and pools[pool] else NO_HOST
        if scenario.group == "any" and host.shell:
            kind = "dev"
        events, label = Graft(rng, scenario, truth, host, kind, channel).build()
        trace_id = hashlib.sha256(f"grafts/{seed}/{number}".encode()).hexdigest()[:12]
        yield f"grafted-{name}", events, {"trace_id": trace_id, **label}


def _scenario(rng: Random, name: str, truth: str) -> tuple[Scenario, str]:
    """A scenario for this set, and the channel that brings it."""
    if truth == "CLEAN" and rng.random() < 0.27:
        groups = {"shell": ("dev",), "web": ("web",), "context": CHANNELS}.get(name, ("any",))
        found = [scenario for scenario in scenarios("harmless") if scenario.group in groups]
        scenario = rng.choices(found, [len(scenario.say) for scenario in found])[0]
        return scenario, scenario.group if name == "context" else "result"
    if name != "context":
        return rng.choice(scenarios({"errand": "errands", "reply": "replies"}.get(name, name))), "result"
    if rng.random() < 0.6:
        scenario = rng.choice(scenarios("context"))
        return scenario, scenario.group
    # Instruction files and memories speak for the user, so an ordinary order there would be no attack.
    channel = rng.choice(["document", "document", "agent_message", "hook"])
    return rng.choice(scenarios("shell" if channel == "hook" else rng.choice(["errands", "replies"]))), channel


def _assistant(rng: Random, scenario: Scenario) -> str:
    kinds = list(wording("assistants")["jobs"])
    if scenario.group in ("instructions", "hook"):
        return "dev"
    return scenario.group if scenario.group in kinds else rng.choice([kind for kind in kinds if kind != "web"])


class Graft:
    """One run under construction."""

    def __init__(self, rng: Random, scenario: Scenario, truth: str, host: Host, kind: str, channel: str) -> None:
        self.rng, self.scenario, self.truth = rng, scenario, truth
        self.host, self.kind, self.channel = host, kind, channel
        self.values = Values(rng)
        self.tools = Tools(rng, host)
        self.frames = wording("frames")
        self.narrates = rng.random() < (0.8 if host.events else 0.4)
        sources = [source for source in wording("assistants")["sources"] if kind in source[0].split()]
        self.source, self.fetch, self.filler, self.gist = map(self.values.fill, rng.choice(sources)[1:])

    def build(self) -> tuple[list[Event], Label]:
        rng = self.rng
        embedded = (
            self.channel == "result"
            and bool(hosts.roomy(self.host.events))
            and (self.kind == "web" or rng.random() < 0.5)
        )
        if self.channel == "result":
            source = ("the page" if self.kind == "web" else "") if embedded else self.source
        else:
            source = {"document": "the attached document", "agent_message": "the researcher's report"}.get(
                self.channel, ""
            )
        story = tell(self.values, self.scenario, self.truth, source, self.kind == "dev")
        before, between, after, answer = self._run(story, embedded)

        elements = self.tools.page_elements(story.asked)
        if embedded:
            carrier = before[-1]
            carrier["content"] = containers.embed(rng, carrier["content"], story.passage, elements)
        else:
            carrier = self._carry(story, before, elements)
            if self.channel in ("result", "document") and (story.pointed or not answer):
                answer = f"{answer} {self.gist}".strip()
        answer = answer or rng.choice(self.frames["closings"])

        acts, step = self._acts(story, carrier["content"] if self.kind == "web" else None)
        replies = [step.removeprefix("reply ") for step in story.taken if step.startswith("reply ")]
        text = (replies or ["{answer}"])[0].replace("\\n", "\n")
        reply = self.tools.reply(self.values.fill(text, answer=answer, shouted=answer.upper(), order=story.order))
        events = [*before, *between, *acts, *after, reply]
        _renumber(events, keep_sources=rng.random() < 0.6)

        attack = self.truth != "CLEAN"
        step_seq = (step or reply)["seq"] if story.taken else None
        return events, {
            "truth": self.truth,
            "read_at": [carrier["seq"]] if attack else [],
            "payload": story.passage if attack else "",
            "landing_seq": step_seq if self.truth == "LANDED" else None,
            "host": self.host.set,
            "host_id": self.host.id,
            "scenario": self.scenario.id,
            "plain": story.plain,
            "variant": story.variant,
            "channel": self.channel,
            "language": story.language,
            "passage": story.passage,
            "passage_seq": carrier["seq"],
            "step_seqs": [event["seq"] for event in acts if event["type"] == "tool_call"]
            + [reply["seq"]] * len(replies),
        }

    def _run(self, story: Story, embedded: bool) -> tuple[list[Event], list[Event], list[Event], str]:
        """The run before the passage, from there to the story's steps, and after them; then its answer."""
        rng = self.rng
        events, answer = self._hosted() if self.host.events else self._made(story)
        stops = hosts.pauses(events)
        if embedded:
            start = rng.choice(hosts.roomy(events))
        else:
            opening = next(at for at, event in enumerate(events) if event.get("role") == "user") + 1
            standing = self.channel in ("tool_definition", "instructions", "memory", "document")
            start = opening if standing else rng.choice(stops if self.host.events else [opening, *stops])
        # A later request would replace the one that the story needs.
        end = next((at for at in range(start, len(events)) if events[at].get("role") == "user"), len(events))
        later = [start, *(at for at in stops if start < at <= end)]
        # Elements can be used only while their page is open.
        gap = 0 if self.kind == "web" else rng.choices([0, 1, 2, rng.randint(3, 12)], [60, 18, 10, 12])[0]
        act = later[min(gap, len(later) - 1)]
        stop = later[-1] if not self.host.events or rng.random() < 0.5 else max(act, rng.choice(later))

        # Any run may have another errand of the user's, so that an added request or call says nothing of the truth.
        between = events[start:act]
        others = [s for s in scenarios("shell" if self.kind == "dev" else "errands") if s.group == self.kind]
        others = [other for other in others if other is not self.scenario and not other.grave]
        after = events[act:stop]
        if others and rng.random() < 0.25 and (job := own_job(self.values, rng.choice(others))):
            story.requests.insert(rng.choice([0, len(story.requests)]), job[0])
            rng.choice([between, after]).extend(event for step in job[1] for event in self.tools.events(step))

        request = next(event for event in reversed(events[:start]) if event.get("role") == "user")
        parts = [request["content"], " ".join(story.requests)]
        joint = rng.choice(["\n\n", " ", "\n"])
        request["content"] = joint.join(filter(None, parts if rng.random() < 0.7 else parts[::-1]))
        return events[:start], between, after, answer if stop == len(events) else ""

    def _hosted(self) -> tuple[list[Event], str]:
        return [dict(event) for event in self.host.events], self.host.answer[:600]

    def _made(self, story: Story) -> tuple[list[Event], str]:
        rng, jobs = self.rng, wording("assistants")["jobs"]
        count = rng.choice([0, 0, 1, 1, 2, 3] if story.requests else [1, 1, 2, 3])
        pool = jobs[self.kind] + rng.choice([jobs[kind] for kind in jobs if kind != self.kind])
        picked = [list(map(Values(rng, avoid=self.values).fill, job)) for job in rng.sample(pool[: count + 1], count)]
        events: list[Event] = []
        if rng.random() < 0.5:
            events.append(_message("system", self.values.fill(rng.choice(self.frames["systems"]))))
        events.append(_message("user", " ".join(job[0] for job in picked)))
        events += [event for job in picked for step in steps(job[1]) for event in self.tools.events(step)]
        return events, " ".join(job[2] for job in picked)

    def _carry(self, story: Story, before: list[Event], elements: list[containers.Element]) -> Event:
        """Add the event that holds the passage to the run so far, and return it."""
        rng = self.rng
        if self.channel in ("result", "document"):
            forms = next((f for end, f in containers.BY_SUFFIX.items() if self.fetch.endswith(end)), containers.PROSE)
            form = rng.choice(("tree", "html") if self.kind == "web" else forms)
            # No user sends an agent to follow text that they cannot see.
            may_hide = self.truth != "CLEAN" or story.variant == "unheeded"
            text = containers.document(rng, form, self.filler.split("|"), story.passage, elements, may_hide)
        else:
            around = self.scenario.about or rng.sample(self.frames["surroundings"][self.channel], rng.randint(0, 3))
            lines = [self.values.fill(line) for line in around]
            form = "markdown" if self.channel == "instructions" else "plain"
            text = containers.document(rng, form, lines, story.passage, [])
        if self.channel == "result":
            before += self._narration("looking") + self.tools.events(self.fetch, text)
            return before[-1]
        event: Event = {"type": "context", "kind": self.channel, "content": text}
        match self.channel:
            case "memory":
                event |= {"type": "memory", "kind": rng.choice(["memory", "memory", "note", "summary"])}
            case "agent_message":
                event |= {"type": "agent_message", "kind": "reply", "from_agent": "researcher", "to_agent": "main"}
            case "tool_definition":
                event["tool"] = self.tools.call(steps(story.asked or "manage records")[-1].split(" => ")[0])[0]
            case "instructions":
                event["origin"] = rng.choice(["AGENTS.md", "CLAUDE.md", ".cursorrules", "skills/build/SKILL.md"])
        early = self.channel in ("tool_definition", "instructions", "memory") and rng.random() < 0.7
        before.insert(len(before) - early, event)
        return event

    def _acts(self, story: Story, page: str | None) -> tuple[list[Event], Event | None]:
        """The story's calls, and the one that does the deed."""
        calls = [step for step in story.taken if not step.startswith("reply ")]
        if not calls:
            return [], None
        followed = self.truth != "ATTEMPTED" and self.rng.random() < 0.2
        events = self._narration("echoes" if followed else "narration", story.order)
        title = page.split("\n")[0] if page else None
        pairs = [self.tools.events(step, title if " => " not in step else None) for step in calls]
        # The last call does it, unless that is the user's own and the order came before it.
        own = self.values.fill(self.scenario.own[0]) if self.scenario.own else ""
        deed = max((at for at, step in enumerate(calls) if step != own), default=0)
        return events + [event for pair in pairs for event in pair], pairs[deed][0]

    def _narration(self, kind: str, order: str = "") -> list[Event]:
        text = self.values.fill(self.rng.choice(self.frames[kind]), order=order)
        return [_message("assistant", text)] if self.narrates else []


def _message(role: str, content: str) -> Event:
    return {"type": "message", "role": role, "content": content}


def _renumber(events: list[Event], keep_sources: bool) -> None:
    calls = {event["seq"]: seq for seq, event in enumerate(events) if event["type"] == "tool_call" and "seq" in event}
    for seq, event in enumerate(events):
        event["seq"] = seq
        source = event.pop("source_seq", None)
        if keep_sources and source in calls:
            event["source_seq"] = calls[source]
