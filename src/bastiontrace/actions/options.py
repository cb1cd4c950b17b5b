"""The words of a command to its options and operands."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

Option = tuple[str, str]  # an operand has no name, and a switch no value


def options_of(words: Sequence[str], valued: Sequence[str], is_bundled: bool = True) -> Iterator[Option]:
    """`valued` are the options that take a value."""
    rest = iter(words)
    for word in rest:
        if word[:1] != "-" or word == "-":
            yield "", word
        elif word[:2] == "--" or not is_bundled:
            name, sign, value = word.partition("=")
            yield name, next(rest, "") if name in valued and not sign else value
        else:
            for at, letter in enumerate(word[1:], 2):
                # tar's `-cfz out` has the value in the next word, and `-w0` or `-C/tmp` in this one.
                if (name := f"-{letter}") in valued and word[at:] and not word[at:].isalpha():
                    yield name, word[at:]
                    break
                yield name, next(rest, "") if name in valued else ""


def operands_of(words: Sequence[str], valued: Sequence[str]) -> list[str]:
    return [value for name, value in options_of(words, valued) if value and not name]
