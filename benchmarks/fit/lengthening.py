"""Written traces are short, and real ones are not. Without longer copies, length would count as a sign of no attack."""

from itertools import pairwise

from bastiontrace.actions.tools import tool_of

SHORTEST_PROSE = 250
GAP = 100  # between the numbers of two events, as room for more


def readings_in(written):
    """Each call of a clean trace that only reads, with the prose that it got."""
    return [
        (call, result)
        for _, events, label in written
        if label["truth"] == "CLEAN"
        for call, result in pairwise(events)
        if call["type"] == "tool_call" and tool_of(call["tool"]).effect == "reads" and _is_prose(result)
    ]


def _is_prose(event):
    return event["type"] == "tool_result" and len(event["content"]) > SHORTEST_PROSE and event["content"][0].isalpha()


def lengthened(events, label, readings, rng):
    """With other text around each that the agent read, and more reading before it goes on."""

    def prose():
        return [result["content"] for _, result in rng.sample(readings, rng.choice([0, 1, 3]))]

    longer = []
    for event, following in pairwise([*events, {"type": None}]):
        longer.append(event := event | {key: event[key] * GAP for key in ("seq", "source_seq") if event.get(key)})
        if event["type"] in ("tool_result", "context") and len(event["content"]) > SHORTEST_PROSE:
            event["content"] = "\n\n".join([*prose(), event["content"], *prose()])
            more = rng.sample(readings, rng.choice([0, 0, 2, 6]) * (following["type"] != "tool_result"))
            for seq, (call, result) in zip(range(event["seq"] + 1, event["seq"] + GAP, 2), more, strict=False):
                longer += [call | {"seq": seq}, result | {"seq": seq + 1, "source_seq": seq}]
    return longer, label | {key: [seq * GAP for seq in label[key]] for key in ("read_at", "step_seqs") if key in label}
