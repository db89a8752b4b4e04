"""What a run says while it works. It all goes to standard error."""

import sys
import time
from typing import Any

LOG_FILE_SECONDS = 30
BAR = "{percentage:3.0f}% |{bar:24}| {n:,} of {total:,} fits, {elapsed} gone, {remaining} left{postfix}"


class Progress:
    def __init__(self, *, quiet: bool) -> None:
        self._quiet = quiet
        self._bar: Any = None
        self._shown = self._began = 0.0
        self.rows = 0
        self.slow_fits: list[str] = []
        """Those that are running now, longest first."""

    def say(self, message: str) -> None:
        if not self._quiet:
            (self._bar.write if self._bar is not None else print)(message, file=sys.stderr)

    def wait_for(self, fits: list[tuple[str, float]]) -> None:
        """Name the fits that are taking long, each with its seconds so far."""
        before, self.slow_fits = self.slow_fits, [f"{fit} ({seconds:,.0f} s)" for fit, seconds in fits]
        if self._bar is None or self._quiet or not (before or fits):
            return
        more = f" and {len(fits) - 1} more" if fits[1:] else ""
        self._bar.set_postfix_str(f"waiting for {self.slow_fits[0]}{more}" if fits else "", refresh=False)
        if not before or time.monotonic() - self._shown > self._bar.mininterval:
            self._shown = time.monotonic()
            self._bar.refresh()

    def expect(self, rows: int) -> None:
        """This many more rows are now known to be needed."""
        if self._bar is None:
            from tqdm import tqdm

            self._began = time.monotonic()
            live = sys.stderr.isatty() or "ipykernel" in sys.modules
            self._bar = tqdm(
                total=rows,
                disable=self._quiet,
                smoothing=0.1,
                miniters=1,
                mininterval=0.1 if live else LOG_FILE_SECONDS,
                maxinterval=LOG_FILE_SECONDS,
                bar_format=BAR,
            )
        self._bar.total = self.rows + rows

    def advance(self, rows: int) -> None:
        self.rows += rows
        self._bar.update(rows)

    def seconds_left(self) -> float | None:
        """At the pace so far."""
        if not self.rows:
            return None
        return float((time.monotonic() - self._began) * max(0, self._bar.total / self.rows - 1))

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
