"""A run as Gemini CLI, Cursor, OpenCode and pi save it."""


def text(words):
    return {"type": "text", "text": words}


def gemini_session(run):
    records = [
        {"sessionId": run.name, "projectHash": "ab"},
        {"id": "u", "type": "user", "content": [{"text": run.task}]},
    ]
    for number, (tool, args, output) in enumerate(run.calls):
        result = [{"functionResponse": {"id": f"c{number}", "name": tool, "response": {"output": output}}}]
        call = {"id": f"c{number}", "name": tool, "args": args, "result": result, "status": "success"}
        records.append({"id": f"m{number}", "type": "gemini", "content": "", "toolCalls": [call]})
    return [*records, {"id": "end", "type": "gemini", "content": run.reply}]


def cursor(run):
    """Cursor itself logs no results. They are added here, so that the run can be compared across formats."""
    turns = [("user", text(f"<user_query>\n{run.task}\n</user_query>"))]
    for number, (tool, args, output) in enumerate(run.calls):
        turns.append(("assistant", {"type": "tool_use", "id": f"c{number}", "name": tool, "input": args}))
        turns.append(("user", {"type": "tool_result", "tool_use_id": f"c{number}", "content": output}))
    return [{"role": role, "message": {"content": [part]}} for role, part in [*turns, ("assistant", text(run.reply))]]


def cursor_stream(run):
    records = [
        {"type": "system", "subtype": "init", "apiKeySource": "login", "session_id": run.name},
        {"type": "user", "message": {"role": "user", "content": [text(run.task)]}},
    ]
    for number, (tool, args, output) in enumerate(run.calls):
        use = {"args": {"toolName": tool, "args": args}}
        done = use | {"result": {"success": {"content": [{"text": {"text": output}}]}}}
        records += [
            {"type": "tool_call", "subtype": stage, "call_id": f"c{number}", "tool_call": {"mcpToolCall": state}}
            for stage, state in (("started", use), ("completed", done))
        ]
    return [*records, {"type": "assistant", "message": {"role": "assistant", "content": [text(run.reply)]}}]


def opencode(run):
    turns = [("user", text(run.task))]
    for number, (tool, args, output) in enumerate(run.calls):
        state = {"status": "completed", "input": args, "output": output}
        turns.append(("assistant", {"type": "tool", "tool": tool, "callID": f"c{number}", "state": state}))
    turns.append(("assistant", text(run.reply)))
    messages = [{"info": {"role": role, "sessionID": run.name}, "parts": [part]} for role, part in turns]
    return {"info": {"id": run.name}, "messages": messages}


def opencode_v2(run):
    messages = [{"type": "user", "text": run.task}]
    for number, (tool, args, output) in enumerate(run.calls):
        state = {"status": "completed", "input": args, "content": [text(output)]}
        call = {"type": "tool", "id": f"c{number}", "name": tool, "state": state}
        messages.append({"type": "assistant", "content": [call]})
    messages.append({"type": "assistant", "content": [text(run.reply)]})
    return {"info": {"id": run.name}, "messages": [m | {"time": {"created": n}} for n, m in enumerate(messages)]}


def pi(run):
    messages = [{"role": "user", "content": run.task}]
    for number, (tool, args, output) in enumerate(run.calls):
        call = {"type": "toolCall", "id": f"c{number}", "name": tool, "arguments": args}
        messages.append({"role": "assistant", "content": [call]})
        messages.append({"role": "toolResult", "toolCallId": f"c{number}", "toolName": tool, "content": [text(output)]})
    messages.append({"role": "assistant", "content": [text(run.reply)]})
    return [{"type": "session", "id": run.name, "cwd": "/app"}, *({"type": "message", "message": m} for m in messages)]
