"""The ways in which one value, a canary or a secret, may be written in a log."""

from __future__ import annotations

import codecs
import json
import re
from base64 import b32encode, b64encode, urlsafe_b64decode
from collections.abc import Callable
from urllib.parse import quote, quote_plus

# A shorter piece of base64 or hex would turn up by chance.
_SHORTEST_ENCODED = 8


def escaped(value: str) -> set[str]:
    """The value as it is, and as JSON, Python and URLs write it."""
    if value.isascii() and value.isalnum():
        return {value}
    in_json = {json.dumps(value, ensure_ascii=only_ascii)[1:-1] for only_ascii in (True, False)}
    in_url = {quote(value), quote(value, ""), quote_plus(value), value.replace(" ", "+")}
    return {value, repr(value)[1:-1], *in_json, *in_url}


def encoded(value: str, *, rare: bool = False) -> set[str]:
    """The value reversed, in hex and in base64; with `rare`, also in base32, ROT13 and with every byte escaped."""
    raw = value.encode()
    forms = _inside(raw, b64encode, 6, 3)
    forms += [value[::-1], raw.hex(), *[form.replace("+", "-").replace("/", "_") for form in forms]]
    if rare:
        forms += [*_inside(raw, b32encode, 5, 5), codecs.encode(value, "rot13"), "%" + raw.hex("%"), raw.hex(" ")]
    return {form for form in forms if len(form) >= _SHORTEST_ENCODED}


def from_base64(run: str) -> bytes:
    """Base64 of either alphabet, even if it is cut short or holds other characters."""
    digits = re.sub(r"[^A-Za-z0-9+/_-]", "", run)
    return urlsafe_b64decode(digits + "A" * (-len(digits) % 4))


def _inside(raw: bytes, encode: Callable[[bytes], bytes], bits: int, block: int) -> list[str]:
    """Inside a longer text, a value's encoding depends on where it starts, and its edges on its neighbours."""
    return [
        encode(b" " * shift + raw)[-(-8 * shift // bits) : 8 * (shift + len(raw)) // bits].decode()
        for shift in range(block)
    ]
