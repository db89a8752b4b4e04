"""What a run says while it works. It all goes to standard error."""

import sys
from typing import Any

LOG_FILE_SECONDS = 30
BAR = "{percentage:3.0f}% |{bar:24}| {n:,} of {total:,} fits, {elapsed} gone, {remaining} left"


class Progress:
    def __init__(self, *, quiet: bool) -> None:
        self._quiet = quiet
        self._bar: Any = None
        self.rows = 0

    def say(self, message: str) -> None:
        if not self._quiet:
            print(message, file=sys.stderr)

    def expect(self, rows: int) -> None:
        """This many more rows are now known to be needed."""
        if self._bar is None:
            from tqdm import tqdm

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

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
