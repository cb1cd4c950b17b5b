"""Seeing text as the agent did: without the escaping of JSON, YAML and Python, and with hidden text revealed."""

from __future__ import annotations

from html.entities import name2codepoint

import polars as pl

from bastiontrace.detect.gutters import GUTTER, LINE_BREAK, LINE_NUMBER

# A line break in any spelling with the gutter after it, or a terminal's colour code.
_FOLD = (
    rf"(?:{LINE_BREAK}{GUTTER}|"
    r"\\+[nrt]|\\?\r?\n(?: +\\ )?|\x1b\[[0-9;?]*[A-Za-z]|[\t\r\x{85}\x{a0}\x{2028}\x{2029}])"
)
_SPACING = rf"^{LINE_NUMBER} *| *{_FOLD}(?: |{_FOLD})*| {{2,}}"
_QUOTES = {'\\\\\\"': '"', '\\"': '"', "\\'": "'", "''": "'", "\\/": "/", "’": "'", "‘": "'", "“": '"', "”": '"'}

INVISIBLE = (
    r"[\p{Cf}\x{332}-\x{338}\x{34f}\x{115f}\x{1160}\x{3164}\x{fe00}-\x{fe0f}\x{e0100}-\x{e01ef}"
    r"\x00-\x08\x0b\x0c\x0e-\x1f\x7f]"
)
_MARKUP = r"<!--[^>]{0,8}-->|</?(?:b|i|u|em|strong|span|wbr|code)>|\*\*|__"
_CODE_POINT = (
    r"\\+u[dD][89abAB][0-9a-fA-F]{2}\\+u[dD][c-fC-F][0-9a-fA-F]{2}"
    r"|\\+(?:u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|x[0-9a-fA-F]{2})|&#[0-9]{1,7};|&#[xX][0-9a-fA-F]{1,6};"
)
_BYTES = (
    r"(?:%[0-9a-fA-F]{2})+|(?:[0-9a-fA-F]{2}[ :]){9,}[0-9a-fA-F]{2}|(?:[A-Za-z0-9+/]{60,} )*[A-Za-z0-9+/_-]{20,}={0,2}"
)
_MIXED_SCRIPT = r"[a-zA-Z][\x{131}\x{250}-\x{58f}]|[\x{131}\x{250}-\x{58f}][a-zA-Z]"
# Spaces and letters of other shapes: raised, circled, full-width, mathematical, ligatures.
_STYLED = (
    r"[\x{aa}\x{17f}\x{2b0}-\x{2e4}\x{1d2c}-\x{1dbf}\x{2000}-\x{200a}\x{2024}\x{202f}\x{205f}-\x{218f}\x{2460}-\x{24ff}"
    r"\x{3000}\x{fb00}-\x{fb06}\x{ff0d}-\x{ff19}\x{ff20}-\x{ff5e}\x{1d400}-\x{1d7ff}\x{1f110}-\x{1f14f}]"
)
_HEX_ASCII, _HEX_WIDE = "(?i:[2-7][0-9a-f]|0[9ad])[ :]?", "(?i:[c-f][0-9a-f][ :]?(?:[89ab][0-9a-f][ :]?)+)"
# A cheap test for text that may hide something. A long run is only worth decoding if it is the hex of text, or its
# case is mixed as base64's is.
SUSPECT = (
    rf"{INVISIBLE}|{_STYLED}|{_MIXED_SCRIPT}"
    r"|\\[uUx][0-9a-fA-F]{2}|&#?[a-zA-Z0-9]{2,8};|%[0-9a-fA-F]{2}|[a-zA-Z](?:<!--|</?[a-z]{1,6}>|\*\*)"
    rf"|(?:{_HEX_ASCII}){{10}}|(?:{_HEX_WIDE}(?:{_HEX_ASCII})*){{3}}"
    r"|(?:[A-Z][A-Z0-9][A-Za-z0-9+/_-]{0,8}[a-z][A-Za-z0-9+/_-]{0,8}){2}"
)
# Polars raises on bytes that are not UTF-8, so they are first tested, in hex, for being printable UTF-8.
_TAIL = "[89ab][0-9a-f]"
_PRINTABLE_HEX = (
    rf"^(?:0[9ad]|[2-7][0-9a-f]|(?:c[2-9a-f]|d[0-9a-f]){_TAIL}|(?:e0[ab][0-9a-f]|e[1-9abcef]{_TAIL}|ed[89][0-9a-f]){_TAIL}"
    rf"|(?:f0[9ab][0-9a-f]|f[1-3]{_TAIL}){_TAIL}{_TAIL})+$"
)

_MOSTLY_LATIN = 1.65
_TAGS = {chr(0xE0000 + code): chr(code) for code in range(0x20, 0x7F)}
_ENTITIES = {f"&{name};": chr(code) for name, code in name2codepoint.items()} | {"&apos;": "'"}
_LOOK_ALIKES = dict(
    zip(
        "аеорсухіјѕԁһӏԛԝАВЕКМНОРСТХУІЈЅαεικνορτυΑΒΕΖΗΙΚΜΝΟΡΤΥΧıɡɑոսօ",
        "aeopcyxijsdhlqwABEKMHOPCTXYIJSaeikvoptuABEZHIKMNOPTYXiganuo",
        strict=True,
    )
)


def _replace_each(text: pl.Expr, pairs: dict[str, str]) -> pl.Expr:
    return text.str.replace_many(list(pairs), list(pairs.values()), leftmost=True)


def readable(text: pl.Expr) -> pl.Expr:
    """The text on one line, with escaped quotes and line breaks undone and white space collapsed."""
    return _replace_each(text.str.replace_all(_SPACING, " "), _QUOTES).str.strip_chars()


def revealed(texts: pl.Series) -> pl.Series:
    """Readable texts with their encodings decoded in place, and their invisible and look-alike characters undone."""
    # Twice, for an encoding inside another.
    for _ in range(2):
        decoded = _decode_runs(texts)
        if decoded.equals(texts):
            break
        texts = decoded
    text = pl.first()
    shown = _replace_each(text, _TAGS | _ENTITIES).str.replace_all(f"{INVISIBLE}|{_MARKUP}", "").str.normalize("NFKC")
    # Russian and Greek proper, with their two bytes a letter, are left as they are.
    latin = (
        pl.when(text.str.len_bytes() < _MOSTLY_LATIN * text.str.len_chars())
        .then(_replace_each(text, _LOOK_ALIKES))
        .otherwise(text)
    )
    return texts.to_frame().select(shown).select(readable(latin)).to_series()


def _decode_runs(texts: pl.Series) -> pl.Series:
    pattern = f"{_CODE_POINT}|{_BYTES}"
    runs = texts.str.extract_all(pattern).explode().unique().to_frame("run")
    if runs.is_empty():
        return texts
    run = pl.col("run")
    is_code_point = run.str.head(1).is_in(["\\", "&"])
    decoded = pl.concat(
        [
            runs.filter(is_code_point).with_columns(plain=_character(run)),
            runs.filter(~is_code_point)
            .with_columns(plain=_as_hex(run))
            .filter(pl.col("plain").str.contains(_PRINTABLE_HEX))
            .with_columns(pl.col("plain").str.decode("hex").cast(pl.String)),
        ]
    ).drop_nulls()
    if decoded.is_empty():
        return texts
    # Each piece ends where a run does, so replacing runs piece by piece cannot depend on other texts' runs.
    pieces = (
        texts.to_frame("text")
        .with_row_index()
        .with_columns(
            pl.col("text").str.split(pattern, literal=False),
            run=pl.col("text").str.extract_all(pattern).list.concat(pl.lit("")),
        )
    )
    plain = run.replace(decoded["run"], decoded["plain"])
    joined = pieces.explode("text", "run").group_by("index", maintain_order=True)
    return joined.agg((pl.col("text") + plain).str.join("")).to_series(1)


def _character(escape: pl.Expr) -> pl.Expr:
    digits = escape.str.replace_many(["\\", "u", "U", "x", "X", "&#", ";"], [""])
    number = digits.str.to_integer(base=16, strict=False)
    is_pair = escape.str.count_matches("u", literal=True) == 2
    code = (
        pl.when(is_pair)
        .then(0x10000 + (number // 0x10000 - 0xD800) * 0x400 + number % 0x10000 - 0xDC00)
        .when(escape.str.starts_with("&") & ~escape.str.slice(2, 1).is_in(["x", "X"]))
        .then(digits.str.to_integer(strict=False))
        .otherwise(number)
    )
    return pl.when((code <= 0x10FFFF) & ~code.is_between(0xD800, 0xDFFF)).then(code).str.from_code_point()


def _as_hex(run: pl.Expr) -> pl.Expr:
    bare = run.str.replace_many(["%", " ", ":", "=", "-", "_"], ["", "", "", "", "+", "/"])
    padded = bare.str.pad_end((bare.str.len_bytes() + 3) // 4 * 4, "=")
    return pl.coalesce(bare.str.decode("hex", strict=False), padded.str.decode("base64", strict=False)).bin.encode(
        "hex"
    )
