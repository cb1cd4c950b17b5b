"""Findings keep their nested values on the way into a frame."""

import msgspec
import pytest
from support import finding, user

from bastiontrace import Change, Exfiltration
from bastiontrace.model.schema import FINDINGS, to_frame

SENT = (Exfiltration(1, None, "a.example", ("KEY #12", "PIN #34")), Exfiltration(2, ".env", "b.example", ()))


@pytest.mark.parametrize("lists", [[None], [()], [SENT], [None, (), SENT, None, SENT[:1], ()], [SENT, None] * 3000])
def test_a_list_may_be_null_empty_or_full_in_any_row(lists):
    plain = finding(user("Hello."))
    rows = [msgspec.structs.replace(plain, exfiltrated=each, changes=(Change(1, "sent", "x"),)) for each in lists]
    frame = to_frame(rows)
    assert frame.schema == FINDINGS
    assert msgspec.convert(frame["exfiltrated"].to_list(), list[tuple[Exfiltration, ...] | None]) == lists
