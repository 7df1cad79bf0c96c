"""An input message before it is decoded, and its form in the state file."""

import json
import time
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple


class Message(NamedTuple):
    topic: str
    data: bytes | None  # None if another copy has brought that, and this one shows it is latched.
    received: float = 0.0  # On the monotonic clock.
    stamp: int = 0  # By the sender's clock, which may step. So it names a message, and orders none.
    sequence: int | None = None  # Its number at its publisher, if the middleware tells.
    is_latched: bool = False
    read_before: Sequence[str] | None = None  # The `namespaces` under which it was applied once.


def packed(messages: Sequence[Message]) -> tuple[str, bytes]:
    """As one row, which is written in one step however many they are."""
    kept = [each for each in messages if each.data is not None]
    heads = [(each.topic, len(each.data or b""), each.read_before) for each in kept]
    return json.dumps(heads), b"".join(each.data or b"" for each in kept)


def unpacked(lengths: str, data: bytes) -> list[Message]:
    heads, now = json.loads(lengths), time.monotonic()
    spans = pairwise(accumulate((length for _, length, _ in heads), initial=0))
    return [
        Message(topic, data[start:end], now, read_before=read_before)
        for (topic, _, read_before), (start, end) in zip(heads, spans, strict=True)
    ]
