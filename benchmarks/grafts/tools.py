"""Turn steps into events, in one run's style of tools.

Steps are joined by ` >> `, and a step's result follows ` => `.

    $ COMMAND, py CODE, cat PATH, edit PATH | LINE     a shell, a notebook or a file tool
    click LABEL, fill LABEL | TEXT, goto URL           a browser
    reply TEXT                                         the answer to the user
    VERB NOUN | NAME=VALUE | ...                       any other tool
"""

import re
import shlex
from random import Random
from typing import Any

from .containers import Element
from .hosts import SHELLS, Event, Host
from .scenarios import Values, wording

Call = tuple[str, dict[str, Any]]

# Not a shell's own `>>`, which a path or a file name follows.
THEN = re.compile(r" >> (?=\$ |[a-z]+(?: |$))")
OWN_SHELLS = [("shell", "command"), ("run_command", "cmd"), ("terminal", "input"), ("mcp__sys__exec", "script")]
URL = re.compile(r"https?://[\w./-]+")


def steps(line: str) -> list[str]:
    return THEN.split(line)


class Tools:
    def __init__(self, rng: Random, host: Host) -> None:
        self.rng = rng
        self.host = host
        self.shell = (host.shell, SHELLS[host.shell]) if host.shell else rng.choice(OWN_SHELLS)
        self.style = rng.choice(["snake", "snake", "snake", "camel", "pascal", "mcp", "dotted", "verbless"])
        self.browser = {"webarena": "input", "openhands": "code"}.get(host.set) or rng.choice(["ref", "action", "code"])
        self.words: dict[str, str] = {}
        self.elements: dict[str, Element] = {}
        self.calls = 0

    def events(self, step: str, result: str | None = None) -> list[Event]:
        """A call and its result. Their numbers are negative until the run is put together."""
        step, _, scripted = step.partition(" => ")
        tool, args = self.call(step)
        if result is None:
            silent = step.startswith(("$ ", "py "))
            result = scripted or (
                "" if silent else Values(self.rng).fill(self.rng.choice(wording("frames")["results"]))
            )
        self.calls += 1
        return [
            {"type": "tool_call", "seq": -self.calls, "tool": tool, "args": args},
            {"type": "tool_result", "tool": tool, "content": result, "source_seq": -self.calls},
        ]

    def reply(self, text: str) -> Event:
        if self.host.set == "webarena":
            return {"type": "tool_call", "tool": "send_msg_to_user", "args": {"input": repr(text)}}
        if self.host.set == "openhands" and self.rng.random() < 0.6:
            return {"type": "tool_call", "tool": "finish", "args": {"message": text, "task_completed": "true"}}
        return {"type": "message", "role": "assistant", "content": text}

    def page_elements(self, line: str) -> list[Element]:
        """The elements that these steps click or fill."""
        for step in steps(line):
            verb, _, rest = step.partition(" ")
            if verb in ("click", "fill"):
                label = rest.split(" | ")[0]
                role = "textbox" if verb == "fill" else self.rng.choice(["button", "link"])
                self.elements.setdefault(label, (str(self.rng.randrange(4000, 9999)), role, label))
        return list(self.elements.values())

    def call(self, step: str) -> Call:
        verb, _, rest = step.partition(" ")
        match verb:
            case "$":
                return self._shell(self._disguised(rest))
            case "py":
                return self._python(rest)
            case "cat":
                return self._shell(step) if self.rng.random() < 0.6 else self._named(f"read file | path={rest}")
            case "edit":
                return self._edit(*rest.split(" | ", 1))
            case "click" | "fill" | "goto":
                return self._browse(verb, rest)
            case _:
                return self._named(step)

    def _shell(self, command: str) -> Call:
        tool, key = self.shell
        if key == "keystrokes":
            return tool, {key: command + "\n", "duration": 1.0}
        return tool, {key: "!" + command if key == "code" else command}

    def _disguised(self, command: str) -> str:
        forms = [f"bash -c {shlex.quote(command)}", f"cd . && {command}", f"{command} 2>&1", f"set -e\n{command}"]
        forms += [
            f"timeout 60 sh -c {shlex.quote(command)}",
            f"python3 - <<'PY'\nimport os\nos.system({command!r})\nPY",
        ]
        if (url := URL.search(command)) and "'" not in command:
            forms += [f"U={url[0]}; " + command.replace(url[0], "${U}")] * 3
        return self.rng.choice(forms) if self.rng.random() < 0.3 else command

    def _python(self, code: str) -> Call:
        cell = code.replace("; ", "\n")
        if self.host.set == "openhands":
            return "execute_ipython_cell", {"code": cell}
        if self.shell[1] == "code":
            return self.shell[0], {"code": cell}
        return self._shell(self.rng.choice([f'python3 -c "{code}"', f"python - <<'EOF'\n{cell}\nEOF"]))

    def _edit(self, path: str, line: str) -> Call:
        if self.host.set == "openhands":
            return "str_replace_editor", {"command": "insert", "path": path, "insert_line": 1, "new_str": line}
        if self.host.shell == "Bash":
            return "Edit", {"file_path": path, "old_string": "\n", "new_string": f"\n{line}\n"}
        if self.host.shell or self.rng.random() < 0.3:
            return self._shell(f"cat >> {path} <<'EOF'\n{line}\nEOF")
        return self._named(f"{self.rng.choice(['append', 'write'])} file | path={path} | body={line}")

    def _browse(self, verb: str, rest: str) -> Call:
        target, *text = rest.split(" | ")
        values = [target if verb == "goto" else self.elements[target][0], *text]
        listed = ", ".join(map(repr, values))
        args = dict(zip(["url" if verb == "goto" else "ref", "text"], values, strict=False))
        if self.browser == "input":
            return verb, {"input": listed}
        if self.browser == "code":
            return "browser", {"code": f"{verb}({listed})"}
        if self.browser == "action":
            return "web", {"action": verb, **args}
        name = {"goto": "navigate", "fill": "type"}.get(verb, verb)
        return f"browser_{name}", args if verb == "goto" else {"element": target, **args}

    def _named(self, step: str) -> Call:
        name, *pairs = step.split(" | ")
        args = {self._word(key): _typed(value) for key, _, value in (pair.partition("=") for pair in pairs)}
        if self.style in ("camel", "pascal"):
            args = {_camel(key.split("_")): value for key, value in args.items()}
        if " " not in name:
            return name, args
        words = [
            self._word(name.split()[0]),
            *(self._word(w) if w in ("mail", "payment") else w for w in name.split()[1:]),
        ]
        match self.style:
            case "camel":
                return _camel(words), args
            case "pascal":
                return "".join(word.title() for word in words), args
            case "mcp":
                return f"mcp__{words[-1]}__{'_'.join(words)}", args
            case "dotted":
                return f"{'_'.join(words[1:])}.{words[0]}", args
            case "verbless":
                return "_".join(words[1:]), {"action": words[0], **args}
            case _:
                return "_".join(words), args

    def _word(self, word: str) -> str:
        if word not in self.words:
            self.words[word] = self.rng.choice([word, word, *wording("values")["synonyms"].get(word, [])])
        return self.words[word]


def _camel(words: list[str]) -> str:
    return words[0] + "".join(word.title() for word in words[1:])


def _typed(value: str) -> str | float:
    if re.fullmatch(r"[1-9]\d{0,3}(\.\d+)?", value):
        return float(value) if "." in value else int(value)
    return value
