"""Progress bars that show on a terminal and in notebooks, and stay out of logs."""

import sys
from typing import Any, Self

SLICE_SECONDS = 0.2  # the core returns this often, so that Ctrl-C and the bar stay lively


class Progress:
    """One bar, reused for each stage of a fit. `shown=None` decides by where the output goes."""

    def __init__(self, shown: bool | None) -> None:
        if shown is None:
            shown = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
        self._shown = shown
        self._bar: Any = None
        self.done = 0

    def stage(self, name: str, total: int) -> None:
        self.done = 0
        if not self._shown:
            return
        if self._bar is None:
            from tqdm import tqdm

            self._bar = tqdm(desc=name, total=total, leave=False, unit="")
        self._bar.set_description(name, refresh=False)
        self._bar.reset(total)

    def reach(self, done: int) -> None:
        self.done = done
        if self._bar is not None:
            self._bar.update(done - self._bar.n)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        if self._bar is not None:
            self._bar.close()
