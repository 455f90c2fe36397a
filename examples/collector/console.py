"""What the user sees: progress, remarks and the reason for stopping."""

import shutil
import sys
import time


class Failure(Exception):
    """Ends the run. The message names the cause and the remedy."""


class Console:
    """Progress redraws one line on a terminal, and adds a line now and then to a log."""

    def __init__(self, quiet: bool) -> None:
        self.quiet = quiet
        self.is_terminal = sys.stderr.isatty()
        self.next_progress = 0.0

    def clear(self) -> None:
        if self.is_terminal:
            print("\r\033[K", end="", file=sys.stderr, flush=True)

    def say(self, text: str) -> None:
        self.clear()
        print(text, file=sys.stderr, flush=True)

    def remark(self, text: str) -> None:
        if not self.quiet:
            self.say(text)

    def progress(self, text: str) -> None:
        if self.quiet or time.monotonic() < self.next_progress:
            return
        self.next_progress = time.monotonic() + (0.1 if self.is_terminal else 10)
        if self.is_terminal:
            width = shutil.get_terminal_size().columns - 1
            self.clear()
            print(text[:width], end="", file=sys.stderr, flush=True)
        else:
            self.say(text)


def time_left(started: float, done: int, total: int) -> str:
    minutes = round((time.monotonic() - started) * (total - done) / done / 60)
    return f", about {minutes // 60} h {minutes % 60:02} min left" if minutes else ""
