"""What passes between the parent and a worker: messages, each behind its length. An empty one ends an answer."""

from __future__ import annotations

import pickle
from collections.abc import Iterator
from typing import IO, TYPE_CHECKING

if TYPE_CHECKING:
    from bastiontrace.readers.chunks import Piece

_LENGTH_BYTES = 8


def send(stream: IO[bytes], message: bytes) -> None:
    stream.write(len(message).to_bytes(_LENGTH_BYTES))
    stream.write(message)
    stream.flush()


def receive(stream: IO[bytes]) -> bytes:
    head = stream.read(_LENGTH_BYTES)
    if len(head) < _LENGTH_BYTES or len(message := stream.read(int.from_bytes(head))) < int.from_bytes(head):
        raise EOFError
    return message


def answer_in(stream: IO[bytes]) -> Iterator[bytes]:
    return iter(lambda: receive(stream), b"")


def send_piece(stream: IO[bytes], piece: Piece) -> None:
    """A frame follows as a message of its own, in Arrow's format. Compressing it costs less than the copying saved."""
    if piece.findings is None or isinstance(piece.findings, str):
        send(stream, pickle.dumps((piece, False)))
    else:
        send(stream, pickle.dumps((piece._replace(findings=None), True)))
        send(stream, piece.findings.write_ipc(None, compression="lz4").getvalue())


def send_error(stream: IO[bytes], error: Exception) -> None:
    send(stream, pickle.dumps((error, False)))


def pieces_of(messages: Iterator[bytes]) -> Iterator[Piece]:
    import polars as pl

    for message in messages:
        piece, frame_follows = pickle.loads(message)
        if isinstance(piece, Exception):
            raise piece
        yield piece._replace(findings=pl.read_ipc(next(messages))) if frame_follows else piece
