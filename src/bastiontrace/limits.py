"""Sizes past which a trace gets an error row. Each stands well above real use."""

MAX_EVENT_BYTES = 256 * 2**20
MAX_DOCUMENT_BYTES = 2 * 2**30
MAX_NESTING = 200
MAX_EVENTS = 5_000_000
