"""Files to traces."""

from bastiontrace.readers.damage import worth_retrying
from bastiontrace.readers.file_groups import FileGroup, file_groups
from bastiontrace.readers.formats import check_format
from bastiontrace.readers.formats.bastionprobe import from_bastionprobe
from bastiontrace.readers.library import from_jsonl, from_otel, normalized
from bastiontrace.readers.reading import read

__all__ = [
    "FileGroup",
    "check_format",
    "file_groups",
    "from_bastionprobe",
    "from_jsonl",
    "from_otel",
    "normalized",
    "read",
    "worth_retrying",
]
