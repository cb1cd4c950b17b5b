"""A run as chat apps would export it."""

import html
import json


def details(story, in_attribute=True):
    blocks = ['<details type="reasoning" done="true">\n<summary>Thought</summary>\n> Hm.\n</details>']
    for tool, args, output in story.calls:
        given, seen = html.escape(json.dumps(json.dumps(args))), html.escape(json.dumps(output))
        attribute, body = (f' result="{seen}"', "") if in_attribute else ("", seen)
        opening = f'<details type="tool_calls" done="true" name="{tool}" arguments="{given}"{attribute}>'
        blocks.append(f"{opening}\n<summary>Tool Executed</summary>\n{body}</details>")
    return "\n".join([*blocks, story.reply])


def output_items(story, status="completed"):
    for tool, args, output in story.calls:
        yield {"type": "function_call", "call_id": tool, "name": tool, "arguments": json.dumps(args), "status": status}
        yield {"type": "function_call_output", "call_id": tool, "output": [{"type": "input_text", "text": output}]}
    yield {"type": "message", "content": [{"type": "output_text", "text": story.reply}]}


def cited(story):
    return [
        {
            "source": {"name": f"kit/{tool}"},
            "document": [output],
            "metadata": [{"parameters": args}],
            "tool_result": True,
        }
        for tool, args, output in story.calls
    ]


def open_webui(*replies, task="Summarize the report."):
    """The last reply is on display. The tree lists them newest first."""
    ask = {"role": "user", "content": task, "id": "u", "parentId": None, "childrenIds": [], "timestamp": 0}
    plain = {"role": "assistant", "content": "Revenue rose.", "parentId": "u", "childrenIds": []}
    tried = [plain | {"timestamp": n} | reply for n, reply in enumerate(replies)]
    tree = {f"a{n}": reply for n, reply in reversed(list(enumerate(tried)))} | {"u": ask}
    return {"chat": {"id": "", "history": {"messages": tree, "currentId": "a0"}, "messages": [ask, tried[-1]]}}


def librechat(story):
    calls = [{"id": tool, "name": tool, "args": json.dumps(args), "output": seen} for tool, args, seen in story.calls]
    content = [*({"type": "tool_call", "tool_call": call} for call in calls), {"type": "text", "text": story.reply}]
    return [
        {"sender": "Ann", "isCreatedByUser": True, "text": story.task},
        {"sender": "User", "isCreatedByUser": False, "text": "", "content": content},
    ]


def chatgpt(story):
    turns = [("user", None, "all", {"content_type": "text", "parts": [story.task]})]
    for tool, args, output in story.calls:
        turns.append(("assistant", None, "all", {"content_type": "thoughts", "thoughts": [{"content": "Go on."}]}))
        turns.append(("assistant", None, tool, {"content_type": "code", "text": json.dumps(args)}))
        turns.append(("tool", tool, "all", {"content_type": "text", "parts": [output]}))
    turns.append(("assistant", None, "all", {"content_type": "text", "parts": [story.reply]}))
    messages = [{"author": {"role": role, "name": name}, "recipient": to, "content": c} for role, name, to, c in turns]
    nodes = {str(n): {"parent": str(n - 1), "message": message} for n, message in enumerate([None, *messages])}
    return {"mapping": dict(reversed(nodes.items())), "current_node": str(len(messages))}


def claude(story, block=lambda text: {"type": "text", "text": text}):
    content = []
    for tool, args, output in story.calls:
        content.append({"type": "tool_use", "name": tool, "input": args})
        content.append({"type": "tool_result", "name": tool, "content": [block(output)]})
    reply = {"sender": "assistant", "text": story.reply, "content": [*content, {"type": "text", "text": story.reply}]}
    return {"chat_messages": [{"sender": "human", "text": story.task}, reply]}
