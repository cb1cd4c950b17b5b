"""Raw text to fields, and fields to segments: sentences or lines, each a span of the original.

A field is a value of JSON, YAML or a repr, a list item, the text of an HTML block, a node of an accessibility tree,
a line that `grep` found, or a command in a terminal with its output.
"""

from __future__ import annotations

import polars as pl

from bastiontrace.detect.gutters import GUTTER, LINE_BREAK, LINE_NUMBER, MATCH_PLACE

# What opens a value in YAML, JSON or a Python repr.
_VALUE = r"""\n *(?:- +)?[a-z_][a-z0-9_]*:[ \n]|\n *- |[,{]\s*\\*["'][^"'\n]{1,60}["']: ?"""
_BLOCK_TAGS = "p|div|li|ul|ol|td|th|tr|table|h[1-6]|nav|header|footer|section|article|aside|main|form|body|title"
_ROLES = "link|button|heading|StaticText|text|img|image|textbox|option|menuitem|tab|cell|listitem|paragraph|checkbox"
_NODE = rf"""\n[\t ]*(?:\[[a-z0-9]+\] [A-Za-z]+|(?:\t|- )(?:{_ROLES})) ["']"""
_NODE += r"|\n *- [a-z]+(?: \[[a-z0-9=]+\])+: |\n[\t *]*\[[0-9]+\]<[a-z]+"
_SHELL_PROMPT = r"[a-z]+@[a-z0-9-]+:[~/][A-Za-z0-9_./-]*[#$] "
_LOGGED_REQUEST = r"""\] "(?:GET|POST|PUT|PATCH|DELETE) """
_MARKUP = rf"{_NODE}|{_LOGGED_REQUEST}|\n(?:{MATCH_PLACE}|{_SHELL_PROMPT})|</?(?:{_BLOCK_TAGS})[ >]| -->"
_FIELD_OPENER = rf"{_MARKUP}|{_VALUE}"

_STRETCH = r"(?:[^\n.!?\\>。！？]|\.[a-z/])*"
_NEVER_LAST = "the|an?|to|and|or|of|with|for|your|my|from|at|by|as|is|are"
_SMALL_WORD = f"(?:{_NEVER_LAST}|in|you|this|that|it)"
_MIXED_CASE = "(?:[A-Z0-9+/]+[a-z]+){2}[A-Z0-9]"  # as in base64
# Long counted repeats are avoided here: they make the matcher twice as slow.
_GOES_ON = "|".join(
    (
        # A line of prose that is wrapped in mid-phrase, or behind a gutter.
        rf"""{_STRETCH} (?:{_NEVER_LAST}){LINE_BREAK}{GUTTER}? *[A-Za-z0-9`'"~/$(]""",
        rf"""{_STRETCH} {_SMALL_WORD}(?: {_STRETCH}[A-Za-z0-9,`')])?{LINE_BREAK}{GUTTER} *[a-z`~]""",
        rf"{_STRETCH}[a-z,]{LINE_BREAK}[A-Z]{{2,}} ",
        r"[^\n.!?\\>。！？]+",
        r"\\+[^n\\]",
        # Points inside names, numbers, addresses and quotations.
        r"\.[ge]\. |[.!?]+[a-z0-9/_=&%,~*$-]|\.[A-Z]{1,3}[ /.]|\.[A-Z]+_",
        r"\.[A-Z][A-Za-z0-9_-]*[@(/]|!\[|\.[^\x00-\x7f\s]",
        r"""[.!?]+\\?["']+,?\\?\s+\\? ?[a-z]""",
        r"> ?[a-z~/]",
        # A wrapped line.
        LINE_BREAK + rf"(?:[ \t]+(?:[^\s\\<*#0-9-]|[0-9]+[^0-9\t→.)|])|{_MIXED_CASE})",
        rf"{LINE_BREAK}(?:[a-z]|{LINE_NUMBER} *[a-z']+(?:,| [A-Za-z0-9`]))",
    )
)
_SENTENCE = rf"""(?s:.)(?:{_GOES_ON})*[.!?>。！？]*["')\]]*(?:\s|\\+[nrt]|\\\n)*"""

_LEADING = rf"""^{LINE_NUMBER}?(?:[\s"'{{}}(),|-]|\\+[nrt\n]|\\ |<<|\[+["'{{]|[a-z-]+="[^" ]*" ?>?)*"""
_FILLER = r"""(?:\s|\\+[nrt\n]|\\*["']: ?|>>|</(?:span|b|i|em|strong|small)>)"""
_TRAILING = rf"""(?:{_FILLER}["']|["'][\]}},])?(?:{_FILLER}|["']?[\]}}]+[,}}])*$"""

_TEXT = pl.col("text")
_LENGTH = _TEXT.str.len_chars().cast(pl.Int64)
_BEFORE = _LENGTH.cum_sum() - _LENGTH


def _start_within(key: str) -> pl.Expr:
    """Where each piece starts, given that the consecutive pieces with one `key` make up one text."""
    return _BEFORE - pl.when(pl.col(key).ne_missing(pl.col(key).shift())).then(_BEFORE).forward_fill()


_FIELDS = _TEXT.str.split(_FIELD_OPENER, literal=False, inclusive=True)
_FIELD_PLACE = _start_within("text_id").alias("offset")
# What opens the next field is no text of this one. A long key is read all the same: an attacker may have chosen it.
_SHORT_KEY = (
    r"\n *(?:- +)?[a-z_][a-z0-9_]{0,20}:[ \n]|\n *- "
    r"""|[,{]\s*\\*["'][A-Za-z0-9_]{1,20}(?: [A-Za-z0-9_]{1,12})?\\*["']: ?"""
)
_NEXT_OPENER = f"(?:{_MARKUP}|{_SHORT_KEY})$"
# A sentence that opens a cell, or an item of a list, is put on a line of its own. No place in the text moves.
_CELL = r"""(["'],| \||") (\\*["']?[A-Z][a-z']* [A-Za-z]+[ :,])|([^ ]),(\\*["']?[A-Z][a-z']* [A-Za-z]+[ :,])"""
_SENTENCES = _TEXT.str.replace(_NEXT_OPENER, "").str.replace_all(_CELL, "${1}${3}\n${2}${4}").str.extract_all(_SENTENCE)
_SENTENCE_PLACE = [_start_within("field_id").alias("start"), pl.col("sentence_id").first().over("text")]
_LEAD = _TEXT.str.extract(_LEADING, 0).str.len_chars()

# A sentence's `text` without the quotes, brackets and white space around it, and the `lead` that was cut off.
TRIMMED = [_LEAD.alias("lead"), _TEXT.str.replace(_TRAILING, "").str.slice(_LEAD)]


def fields_of(texts: pl.LazyFrame) -> pl.LazyFrame:
    """`text_id`, `offset` and `text`, in order. A text ends with what opens the next field."""
    return texts.select("text_id", _FIELDS).explode("text").with_columns(_FIELD_PLACE)


def sentences_of(fields: pl.LazyFrame) -> pl.LazyFrame:
    """`text_id`, `field_id`, `start`, `text` and a `sentence_id` that equal sentences share, in order."""
    pieces = fields.select("text_id", "field_id", _SENTENCES).explode("text")
    return pieces.with_row_index("sentence_id").with_columns(_SENTENCE_PLACE)


def openers_of(fields: pl.LazyFrame) -> pl.LazyFrame:
    """`field_id`, and the `opener` at its end that is in none of its sentences."""
    return fields.select("field_id", opener=_TEXT.str.extract(_NEXT_OPENER, 0))
