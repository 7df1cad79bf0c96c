"""Lines of words, split with numpy so that only the words that are asked for cost any Python."""

import codecs

import numpy as np

from map_clustering_ros.core.base.arrays import Array
from map_clustering_ros.core.base.errors import MapError

SPACE = ord(" ")  # It and all bytes below it separate words.
LONGEST = 64
BLOCK = 2**16  # Bytes split at once. What stays in the cache splits twice as fast.


class Words:
    """A word is named by its number in the whole text."""

    def __init__(self, content: bytes) -> None:
        self.content = b"".join((b"\n", content.removeprefix(codecs.BOM_UTF8), b" " * LONGEST))
        self.bytes = np.frombuffer(self.content, np.uint8)
        self.line_break = b"\n" if b"\n" in content else b"\r"
        starts, firsts, count = [], [np.zeros(1, int)], 0
        for offset in range(0, len(self.bytes), BLOCK):
            block = self.bytes[offset : offset + BLOCK + 1]
            is_word = block > SPACE
            before_words = np.flatnonzero(is_word[1:] > is_word[:-1])
            breaks = np.flatnonzero(block[:-1] == ord(self.line_break))
            firsts.append(count + np.searchsorted(before_words, breaks))
            starts.append(before_words.astype(np.int32) + (offset + 1))  # No file has 2 GiB.
            count += len(before_words)
        # One more start, in the padding, bounds the last word.
        self.starts = np.concatenate((*starts, np.array([len(self.bytes) - LONGEST + 1], np.int32)))
        bounds = np.concatenate((*firsts, [count]))
        lengths = bounds[1:] - bounds[:-1]
        self.firsts, self.lengths = bounds[:-1][lengths > 0], lengths[lengths > 0]

    def line_of(self, word: int) -> str:
        above = self.content.count(self.line_break, 1, self.starts[word])
        return f"line {above + 1}"

    def text(self, word: int) -> str:
        start = self.starts[word]
        return self.content[start : start + LONGEST].split()[0].decode(errors="replace")

    def texts(self, words: Array) -> Array:
        """The words as byte strings, cut off at `LONGEST`."""
        starts = self.starts[words]
        spans = np.minimum(self.starts[words + 1] - starts, LONGEST).astype(np.uint8)
        width = int(spans.max(initial=1))
        from_each_byte = np.ndarray(len(self.bytes) - width + 1, f"S{width}", self.content, 0, (1,))
        texts = from_each_byte[starts]
        letters = texts.view(np.uint8).reshape(-1, width)
        letters *= (letters > SPACE) & (np.arange(width, dtype=np.uint8) < spans[:, None])
        return texts

    def numbers(self, words: Array) -> Array:
        flat = words.ravel()
        texts = self.texts(flat).tolist()
        remaining = iter(texts)
        try:
            numbers = np.fromiter(map(float, remaining), float, len(texts))
        except ValueError:
            raise self.refusal(flat[-1 - len(list(remaining))], "a number") from None
        for word in flat[~np.isfinite(numbers)][:1]:
            raise self.refusal(word, "a finite number")
        return numbers.reshape(words.shape)

    def integers(self, words: Array) -> Array:
        """Whole numbers; as Python's own if one has a sign, quotes or more than 18 digits."""
        flat = words.ravel()
        at, values = self.starts[flat].astype(int), np.zeros(len(flat), np.int64)
        for _ in range(19):
            digits = self.bytes[at] - np.uint8(ord("0"))
            is_digit = digits < 10
            if not is_digit.any():
                if (self.bytes[at] <= SPACE).all():
                    return values.reshape(words.shape)
                break
            values = np.where(is_digit, 10 * values + digits, values)
            at += is_digit
        return np.array(list(map(self._integer, flat.tolist())), object).reshape(words.shape)

    def _integer(self, word: int) -> int:
        try:
            return int(self.text(word).strip("\"'").removesuffix(".0"))
        except ValueError:
            raise self.refusal(word, "an integer id") from None

    def refusal(self, word: int, wanted: str) -> MapError:
        return MapError(f"{self.line_of(word)}: expected {wanted}, not {self.text(word)!r}")
