"""Sizes past which a trace gets an error row. Each stands well above real use."""

MAX_LINE_BYTES = 256 * 2**20
MAX_TRACE_BYTES = 2**30  # after decompression; also bounds a file that has to be read whole
MAX_ARCHIVE_BYTES = 4 * 2**30  # all that one archive unpacks to, the archives in it included
MAX_LAYERS = 4  # of compression, and of archives within archives
MAX_NESTING = 200
MAX_EVENTS = 5_000_000
MAX_DAMAGED_LINES = 10_000
