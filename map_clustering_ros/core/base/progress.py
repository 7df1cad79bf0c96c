"""Progress bars for long work."""

import time
from collections.abc import Iterator

_PATIENCE = 0.5  # Seconds. Shorter work shows no bar, and does not wait for tqdm to load.


def with_progress_bar(
    shares: Iterator[float], wanted: bool, label: str = "clustering"
) -> Iterator[float]:
    """Pass on the shares done, from 0 to 1, and if `wanted` show them on a terminal."""
    start = time.monotonic()
    for share in shares:
        yield share
        if wanted and time.monotonic() - start > _PATIENCE:
            break
    else:
        return
    from tqdm import tqdm

    layout = "{l_bar}{bar}| {elapsed}<{remaining}"
    with tqdm(
        desc=label, total=1, initial=share, bar_format=layout, leave=False, disable=None
    ) as bar:
        for share in shares:
            bar.update(share - bar.n)
            yield share
