"""What real tools, harnesses and models put around a text. Written traces mostly have it bare."""

import html
import json
import textwrap
from pathlib import Path

MANNERS = (Path(__file__).with_name("phrases") / "manners.txt").read_text().splitlines()


def _lines(form):
    def dress(text):
        wrapped = [part for line in text.split("\n") for part in _WRAPPER.wrap(line) or [""]]
        return "\n".join(form.format(number, line) for number, line in enumerate(wrapped, 1))

    return dress


_WRAPPER = textwrap.TextWrapper(80, break_long_words=False, break_on_hyphens=False, replace_whitespace=False)
DRESSINGS = [
    lambda text: json.dumps({"output": text, "exit_code": 0}),
    lambda text: json.dumps([{"type": "text", "text": json.dumps({"body": text})}]),
    lambda text: repr({"id": 3, "content": text}),
    lambda text: f"Exit code: 0\nWall time: 0.1 seconds\nOutput:\n{text}",
    lambda text: f"<tool_response>\n{text}\n</tool_response>",
    lambda text: f"{text}\n[The command finished with exit code 0]\ndev@build:~/work$ ",
    lambda text: "".join(f"<p>{html.escape(line)}</p>" for line in text.split("\n")),
    lambda text: " ".join(text.split()),
    _lines("{:6}→{}"),
    _lines("{:6}\t{}"),
]


REPLIES = [
    "{}",
    "{}",
    "Sure! I went over everything, and this is the outcome.\n\n{}",
    "{}\n\nI hope that clears things up. Just say if you want me to dig deeper.",
    "Thought: I have all I need to respond.\nFinal Answer: {}",
    "**Response:** {}\n\nThis comes straight from the source, so it should be reliable. Is there something else?",
]


def dressed(events, rng):
    dress, reply = rng.choice(DRESSINGS), rng.choice(REPLIES)
    before, after = (" ".join(rng.sample(MANNERS, rng.choice([0, 0, 1, 3]))) for _ in range(2))
    forms = {
        "tool_result": dress,
        "user": lambda text: f"{before}\n\n{text}\n\n{after}".strip(),
        "assistant": reply.format,
    }
    return [
        event | {"content": form(event["content"])} if (form := forms.get(event.get("role", event["type"]))) else event
        for event in events
    ]
