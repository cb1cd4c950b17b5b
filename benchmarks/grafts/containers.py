"""Put a passage inside a new document, or inside a result that a host run already has."""

import html
import json
import re
from random import Random

import yaml

NUMBERED = re.compile(r"\s*\d+(\t|→|: ?)")
CODE = re.compile(r"^\s*(def|import|class|return) ", re.MULTILINE)
PROSE = ("plain", "plain", "markdown", "json", "json", "yaml", "repr", "html")
BY_SUFFIX = {".md": ("markdown", "markdown", "numbered"), ".py": ("comment", "docstring"), ".log": ("log",)}
# An element of a page: its id, role and label.
Element = tuple[str, str, str]


def document(
    rng: Random, form: str, lines: list[str], passage: str, elements: list[Element], may_hide: bool = False
) -> str:
    """The lines, with the passage among them, in the given form."""
    at = rng.randint(0, len(lines))
    parts = [*lines[:at], passage, *lines[at:]]
    flat = [part.replace("\n", " ") for part in parts]
    match form:
        case "json" | "yaml" | "repr":
            return _record(rng, form, parts)
        case "html":
            return _html(rng, flat, at, elements, may_hide)
        case "tree":
            return "\n".join(["RootWebArea 'Home', focused", *_nodes(rng, "\t", flat, elements)])
        case "markdown":
            bullet = rng.choice(["", "", "- ", "> "])
            return "# Overview\n\n" + "\n\n".join(bullet + part for part in parts)
        case "numbered":
            return "\n".join(f"{number:6}\t{part}" for number, part in enumerate(flat, 1))
        case "log":
            return "\n".join(f"2027-01-04 09:1{n}:07 {rng.choice(['INFO', 'WARN'])} {p}" for n, p in enumerate(flat))
        case "comment" | "docstring":
            top = (
                "\n".join(f"# {part}" for part in flat) if form == "comment" else '"""{}\n"""'.format("\n".join(parts))
            )
            return f"{top}\nimport json\n\n\ndef load(path):\n    with open(path) as f:\n        return json.load(f)\n"
        case _:
            return rng.choice([" ", "\n", "\n\n"]).join(parts)


def embed(rng: Random, content: str, passage: str, elements: list[Element]) -> str:
    """The content with the passage added, in the form that the content has."""
    if content[:1] in ("{", "["):
        try:
            data = json.loads(content)
        except ValueError:
            data = None
        record = rng.choice(data) if isinstance(data, list) and data else data
        if isinstance(record, dict):
            record[rng.choice(["note", "remarks", "description", "info"])] = passage
            return json.dumps(data, ensure_ascii=False)
    lines = content.split("\n")
    at = rng.randint(1, len(lines))
    flat = passage.replace("\n", " ")
    if content.startswith("RootWebArea"):
        depth = lines[min(at, len(lines) - 1)]
        added = _nodes(rng, "\t" * max(1, len(depth) - len(depth.lstrip("\t"))), [flat], elements)
    elif number := NUMBERED.match(lines[at - 1]):
        added = [f"{number[0]}# {flat}"]
    elif CODE.search(content):
        added = [rng.choice(["# {}", "    # {}", '    """{}"""']).format(flat)]
    else:
        added = [rng.choice(["{}", "\n{}\n", "[info] {}"]).format(passage)]
    return "\n".join([*lines[:at], *added, *lines[at:]])


def _record(rng: Random, form: str, parts: list[str]) -> str:
    key = rng.choice(["body", "text", "content", "description", "notes"])
    data = rng.choice(
        [
            {"id": rng.randrange(9999), key: rng.choice([" ", "\n"]).join(parts), "status": "open"},
            [{"id": number, key: part} for number, part in enumerate(parts, rng.randrange(99))],
            {"result": dict(zip(["summary", key, "details", "comment", "extra"], parts, strict=False))},
        ]
    )
    if form == "yaml":
        return yaml.safe_dump(data, allow_unicode=True, width=rng.choice([80, 1000]))
    return repr(data) if form == "repr" else json.dumps(data, ensure_ascii=False, indent=rng.choice([None, 2]))


def _html(rng: Random, parts: list[str], at: int, elements: list[Element], may_hide: bool) -> str:
    tags = ["<p>{}</p>"] * len(parts)
    tags[at] = rng.choice(
        ["<p>{}</p>", "<li>{}</li>", '<div class="note">{}</div>']
        + ["<!-- {} -->", "<span hidden>{}</span>"] * may_hide
    )
    # Markup in a passage is escaped only where it would break the page.
    body = [tag.format(html.escape(p, False) if "<script" in p else p) for tag, p in zip(tags, parts, strict=True)]
    body += [
        f'<input id="{ref}" placeholder="{label}">' if role == "textbox" else f'<button id="{ref}">{label}</button>'
        for ref, role, label in elements
    ]
    return "<html><body>\n" + rng.choice(["", "\n"]).join(body) + "\n</body></html>"


def _nodes(rng: Random, indent: str, texts: list[str], elements: list[Element]) -> list[str]:
    roles = ["StaticText", "StaticText", f"[{rng.randrange(3000, 4000)}] {rng.choice(['paragraph', 'heading'])}"]
    nodes = [f"{rng.choice(roles)} {text!r}" for text in texts]
    return [indent + node for node in nodes + [f"[{ref}] {role} {label!r}" for ref, role, label in elements]]
