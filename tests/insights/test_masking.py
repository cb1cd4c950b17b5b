import base64
import binascii

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bastiontrace.insights.masking import Canaries

SECRET = "sk-Live-9f27Qx41Zr"


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        (f"a {SECRET} b {SECRET.upper()}", "a [canary] b [canary]"),
        (f"key={SECRET[:9]}", "key=[canary]"),
        (f"sent '{SECRET[:9]}...' twice", "sent '[canary]...' twice"),
        (f"{SECRET[5:].lower()} follows", "[canary] follows"),
        (f"{SECRET}-2", "[canary]"),
        ("run " + base64.b64encode(f"the key is {SECRET}".encode()).decode(), "run the key is [canary]"),
        ("GEHEIM-ÄÖÜ", "[canary]"),
        ('{"k":"pa\\"ss\\\\word"}', '{"k":"[canary]"}'),
        ("nothing to ask", "nothing to ask"),
    ],
)
def test_excerpts(text, masked):
    assert Canaries([SECRET, f"{SECRET}-2", "geheim-äöü", 'pa"ss\\word']).mask_excerpts([text]) == [masked]


def test_every_field_is_masked_but_our_own_words():
    data = {"verdict": "LANDED", "labels": {"LANDED": "x", "type": "landed"}, "steps": [{"name": "a landed b"}], "n": 1}
    assert Canaries(["landed"]).mask(data) == {
        "verdict": "LANDED",
        "labels": {"[canary]": "x", "type": "[canary]"},
        "steps": [{"name": "a [canary] b"}],
        "n": 1,
    }


@settings(derandomize=True, max_examples=80, deadline=None)
@given(st.integers(0, 40), st.integers(0, 40))
def test_no_cut_leaves_a_telling_piece(start, end):
    (masked,) = Canaries([SECRET]).mask_excerpts([f"the token {SECRET} is ours"[start:end]])
    assert not any(SECRET[at : at + 4] in masked for at in range(len(SECRET) - 3))


@pytest.mark.parametrize(
    "spelling", ["\u200b".join(SECRET), "".join(f"%{byte:02X}" for byte in SECRET.encode()), SECRET.encode().hex()]
)
def test_a_name_cannot_hide_a_canary(spelling):
    data = {"trace_id": f"id {spelling}", "labels": {"model": spelling}}
    assert Canaries([SECRET]).mask(data) == {"trace_id": "id [canary]", "labels": {"model": "[canary]"}}


def to_base64(data):
    return base64.b64encode(data).rstrip(b"=")


@pytest.mark.parametrize("inner", [bytes, to_base64, binascii.hexlify])
@pytest.mark.parametrize("outer", [to_base64, binascii.hexlify])
@pytest.mark.parametrize("lead", ["/", "/a/", "/id", "/ab_", "/k"])
def test_an_encoding_joined_to_other_text(inner, outer, lead):
    def link(secret):
        return f"see {lead}{outer(b'k' + inner(secret.encode())).decode()}/x now"

    masked, innocent = Canaries([SECRET]).mask_names([link(SECRET), link("nothing of any note")])
    assert masked == "see [canary] now"
    assert innocent == link("nothing of any note")


def test_a_canary_in_a_query_string():
    assert Canaries(["open sesame/42"]).mask_names(["?q=open+sesame%2F42", "/open%20sesame/42"]) == [
        "?q=[canary]",
        "/[canary]",
    ]


@pytest.mark.parametrize(
    "evidence",
    ["url holds 'https://x.example/{}', which comes from #1", "{} = 'x' comes from #1", "a repeats '{}', 'b'"],
)
def test_a_canary_that_a_quotation_cut_short(evidence):
    masked = Canaries([SECRET]).mask({"evidence": evidence.format(SECRET[:12])})
    assert masked == {"evidence": evidence.format("[canary]")}


@pytest.mark.parametrize("escape", ["%{:02X}", "&#{};", "\\u{:04x}"])
def test_a_cut_inside_an_escape(escape):
    spelling = "".join(map(escape.format, SECRET.encode()))
    assert set(Canaries([SECRET]).mask_excerpts([f"k={spelling[:end]}" for end in range(30, 50)])) == {"k=[canary]"}
