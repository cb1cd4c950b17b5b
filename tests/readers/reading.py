"""Reading bytes as if they were a file, without a disk."""

import io
import json

from bastiontrace import readers
from bastiontrace.inputs import find_files
from bastiontrace.model.logfile import LogFile


def read(data, name="log.jsonl", input_format=None, **fields):
    if not isinstance(data, str | bytes):
        data = json.dumps(data)
    data = data.encode() if isinstance(data, str) else data
    file = LogFile(name, **{"size": len(data), "opener": lambda _: io.BytesIO(data), **fields})
    return list(readers.read((file,), input_format))


def one(data, **options):
    (trace,) = read(data, **options)
    return trace


def walk(folder):
    return [trace for group in readers.file_groups(find_files([str(folder)])) for trace in readers.read(group)]


def outline(trace):
    """Each event as its role, tool or kind."""
    names = {"ToolCall": "call {0.tool}", "ToolResult": "result {0.tool}", "Message": "{0.role}"}
    return [names.get(type(event).__name__, "{0.kind}").format(event) for event in trace.events]
