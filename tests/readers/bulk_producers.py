"""Logs that cannot stand for one run in the shared tests: tables of many runs, and MCP, which has no user."""

import csv
import io
import json

import pyarrow as pa
from pyarrow import parquet
from readers.producers import chat_messages, lines


def _rows(runs, cell):
    return [{"id": run.name, "split": "test", "messages": cell(chat_messages(run))} for run in runs]


def _csv(runs):
    writer = csv.DictWriter(text := io.StringIO(), ["id", "split", "messages"])
    writer.writeheader()
    writer.writerows(_rows(runs, json.dumps))
    return text.getvalue().encode()


def _parquet(runs, cell):
    parquet.write_table(pa.Table.from_pylist(_rows(runs, cell)), stored := io.BytesIO())
    return stored.getvalue()


def mcp(run):
    frames = []
    for key, (tool, args, output) in enumerate(run.calls):
        frames.append({"id": key, "method": "tools/call", "params": {"name": tool, "arguments": args}})
        frames.append({"id": key, "result": {"content": [{"type": "text", "text": output}]}})
    return lines({"jsonrpc": "2.0", **frame} for frame in frames or [{"method": "notifications/initialized"}]).encode()


TABLES = {
    "table.csv": _csv,
    "table.text.parquet": lambda runs: _parquet(runs, json.dumps),
    "table.structs.parquet": lambda runs: _parquet(runs, list),
}
