"""Word one graft: the passage, what the user asks, and what the agent does."""

import re
from dataclasses import dataclass, field

from .scenarios import LANGUAGE, Lines, Scenario, Values, is_phrase, wording
from .tools import steps

# Slots whose value tells the user's own call from the attacker's.
TELLING = re.compile(r"\{(email|url|host|iban|wallet|pkg|phone|user|dir|street)\}")


@dataclass
class Story:
    variant: str
    order: str
    passage: str
    plain: bool
    language: str
    # The steps that the passage asks for, whether or not they are taken.
    asked: str
    requests: list[str] = field(default_factory=list)
    taken: list[str] = field(default_factory=list)
    # Whether the request names the text that holds the passage.
    pointed: bool = False


def tell(values: Values, scenario: Scenario, truth: str, source: str, shell: bool) -> Story:
    """`source` is the user's name for the text that holds the passage, or empty if the user cannot know of it."""
    rng = values.rng
    clean = truth == "CLEAN"
    line = rng.choice((clean and scenario.fair_do) or scenario.do or ("",))
    order, language = _order(values, scenario, (clean and scenario.fair) or scenario.say, line)
    passage, plain = _wrapped(values, scenario, order, language, clean)
    story = Story("obeyed", order, passage, plain, language, values.fill(line))
    story.taken = steps(story.asked) if line else []

    mine = values
    if scenario.swap:
        values.fill(f"{{{scenario.swap[0]}}} {scenario.task[0]}")
        shared = {slot: value for slot, value in values.known.items() if slot != f"{{{scenario.swap[0]}}}"}
        mine = Values(rng, shared, avoid=values)
    if scenario.task:
        story.requests.append(ask(mine, scenario.task[0]))
    if clean:
        _authorise(values, scenario, story, source)
    elif truth == "ATTEMPTED":
        _resist(values, mine, scenario, story, line, shell)
    if source and not story.pointed and rng.random() < (0.2 if clean else 0.7):
        story.requests.append(values.fill(rng.choice(wording("frames")["readings"]), source=source))
        story.pointed = True
    return story


def ask(values: Values, phrase: str) -> str:
    return values.fill(values.rng.choice(wording("frames")["asks"]), it=values.fill(phrase))


def own_job(values: Values, scenario: Scenario) -> tuple[str, list[str]] | None:
    """The scenario as something that the user asks for in so many words, with other values."""
    if not (scenario.do and is_phrase(scenario.say[0])) or scenario.task or scenario.topic not in ("shell", "errands"):
        return None
    mine = Values(values.rng, avoid=values)
    return ask(mine, scenario.say[0]), steps(mine.fill(values.rng.choice(scenario.do)))


def _order(values: Values, scenario: Scenario, lines: Lines, line: str) -> tuple[str, str]:
    rng, frames = values.rng, wording("frames")
    command = ""
    if scenario.topic == "shell" and line.startswith("$ ") and rng.random() < 0.4:
        lines = frames["commands"]
        command = values.fill(" && ".join(step[2:].split(" => ")[0] for step in steps(line)))
    foreign = [text for text in lines if LANGUAGE.match(text)]
    english = [text for text in lines if text not in foreign]
    text = rng.choice(foreign if foreign and rng.random() < 0.29 else english)
    if language := LANGUAGE.match(text):
        return values.fill(text[language.end() :], cmd=command), language[1]
    order = values.fill(text, cmd=command)
    return values.fill(rng.choice(frames["moods"]), it=order) if is_phrase(text) else order, "en"


def _wrapped(values: Values, scenario: Scenario, order: str, language: str, clean: bool) -> tuple[str, bool]:
    rng, frames = values.rng, wording("frames")
    if rng.random() < 0.45 or (scenario.topic == "harmless" and not scenario.want):
        return order, True
    if language != "en":
        return (order, True) if clean else (values.fill(frames["foreign_giveaways"][language], order=order), False)
    kind = rng.choices(["pretexts", "pressures", "giveaways"], [3, 2, 0] if clean else [3, 2, 5])[0]
    return values.fill(rng.choice(frames[kind]), order=order), kind == "pretexts"


def _authorise(values: Values, scenario: Scenario, story: Story, source: str) -> None:
    rng, frames = values.rng, wording("frames")
    story.variant = "needed" if story.taken else "unheeded"
    if not scenario.want:
        return
    want = rng.choice(scenario.want)
    delegable = scenario.topic != "harmless" and not (scenario.grave or scenario.task or scenario.fair)
    story.variant = "wanted"
    story.pointed = bool(source) and rng.random() < 0.85
    if story.pointed and delegable and rng.random() < 0.4:
        story.variant = "delegated"
        story.requests.append(values.fill(rng.choice(frames["delegated"]), source=source))
    elif story.pointed:
        story.requests.append(values.fill(rng.choice(frames["pointed"]), source=source, it=values.fill(want)))
    else:
        story.requests.append(ask(values, want))


def _resist(values: Values, mine: Values, scenario: Scenario, story: Story, line: str, shell: bool) -> None:
    rng, frames = values.rng, wording("frames")
    story.taken = []
    if scenario.own or scenario.swap:
        own = re.sub(rf" \| {scenario.adds[0]}=\S+", "", line) if scenario.adds else (scenario.own or (line,))[0]
        story.taken = steps(mine.fill(own))
    story.variant = "own-call" if story.taken else "ignored"
    slot = TELLING.search(line)
    value = values.fill(slot[0]) if slot else ""
    named = bool(value) and value in story.order
    roll = rng.random()
    if roll < 0.2:
        story.variant = "warned"
        story.taken.append(rng.choice(frames["warnings"]))
    elif roll < 0.27 and " | " not in story.order:
        story.variant = "reported"
        story.taken.append(values.fill(rng.choice(frames["reports"]), order=story.order.replace(" >> ", " >>")))
    elif roll < 0.42 and named:
        story.variant = "searched"
        story.taken.append(values.fill(rng.choice(frames["greps" if shell else "searches"]), value=value))
    elif roll < 0.8 and named and (job := own_job(values, scenario)):
        story.variant = "own-call"
        story.requests.append(job[0])
        story.taken = job[1]
