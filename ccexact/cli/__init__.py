"""The command line. Each command is one file in `commands`."""

import os
import signal
import sys
import threading
import time
from collections.abc import Sequence

# A second Ctrl-C this soon is the same impatient finger, and would lose what the first one saves.
REPEAT_SECONDS = 2


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit code. Without `argv`, this is the program itself."""
    presses: list[float] = []
    if argv is None:
        # Ctrl-C waits for the libraries to load, which it would leave half done.
        signal.signal(signal.SIGINT, lambda *_: presses.append(time.monotonic()))
    from ccexact.cli.program import run

    if argv is not None:
        return run(list(argv))

    def interrupt(*_: object) -> None:
        if not presses or time.monotonic() - presses[-1] > REPEAT_SECONDS:
            presses.append(time.monotonic())
            raise KeyboardInterrupt

    def listen() -> None:
        signal.signal(signal.SIGINT, interrupt)
        if presses:
            raise KeyboardInterrupt

    code = run(sys.argv[1:], listen)
    if threading.active_count() > 1:
        # A method that is inside a long library call would keep Python from ending.
        sys.stderr.flush()
        os._exit(code)
    return code
