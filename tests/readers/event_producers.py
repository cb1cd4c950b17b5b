"""A run as OpenHands, Copilot CLI and `codex exec --json` would log it."""


def codex_exec(run):
    """Codex logs no prompt, so it is added as the manual says."""
    items = [{"type": "user_message", "text": run.task}]
    for tool, args, output in run.calls:
        result = {"content": [{"type": "text", "text": output}], "structured_content": None}
        items.append({"type": "mcp_tool_call", "server": "office", "tool": tool, "arguments": args, "result": result})
    items.append({"type": "agent_message", "text": run.reply})
    done = [{"type": "item.completed", "item": {"id": f"item_{n}", **item}} for n, item in enumerate(items)]
    return [{"type": "thread.started", "thread_id": run.name}, *done]


def copilot_cli(run):
    events = [("session.start", {"sessionId": run.name}), ("user.message", {"content": run.task})]
    for number, (tool, args, output) in enumerate(run.calls):
        key = {"toolCallId": f"c{number}"}
        events.append(("assistant.message", {"toolRequests": [{**key, "name": tool, "arguments": args}]}))
        events.append(("tool.execution_start", {**key, "toolName": tool, "arguments": args}))
        events.append(("tool.execution_complete", {**key, "success": True, "result": {"content": output}}))
    return [{"type": kind, "data": data} for kind, data in [*events, ("assistant.message", {"content": run.reply})]]


def openhands(run):
    events = [{"source": "user", "action": "message", "args": {"content": run.task}}]
    for tool, args, output in run.calls:
        events.append({"action": "call_tool_mcp", "args": {"name": tool, "arguments": args}})
        events.append({"observation": "mcp", "cause": len(events) - 1, "content": output, "extras": {}})
    events.append({"action": "message", "args": {"content": run.reply}})
    return [{"id": number, "source": "agent", **event} for number, event in enumerate(events)]


def openhands_sdk(run):
    def message(source, role, text):
        content = [{"type": "text", "text": text}]
        return {"kind": "MessageEvent", "source": source, "llm_message": {"role": role, "content": content}}

    events = [message("user", "user", run.task)]
    for number, (tool, args, output) in enumerate(run.calls):
        key = {"tool_name": tool, "tool_call_id": f"c{number}"}
        observation = {"content": [{"type": "text", "text": output}]}
        events.append({"kind": "ActionEvent", "source": "agent", **key, "action": args})
        events.append({"kind": "ObservationEvent", "source": "environment", **key, "observation": observation})
    return [*events, message("agent", "assistant", run.reply)]


EVENT_PRODUCERS = {
    "codex_exec.jsonl": codex_exec,
    "copilot_cli.jsonl": copilot_cli,
    "openhands.json": openhands,
    "openhands.sdk.jsonl": openhands_sdk,
}
