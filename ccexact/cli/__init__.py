"""The command line. Each command is one file in `commands`."""

import gc
import signal
import sys
import time
from collections.abc import Callable, Sequence

# A second Ctrl-C this soon is ignored, since it would lose what the first one is saving.
REPEAT_SECONDS = 2


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit code. Without `argv`, this is the program itself."""
    presses: list[float] = []
    if argv is None:
        # The collector would otherwise walk a million rows again and again as they are made.
        gc.set_threshold(2000, 20, 100)
        # Ctrl-C waits for the libraries to load, which it would leave half done.
        _on_interrupt(lambda *_: presses.append(time.monotonic()))
    from ccexact.cli.program import run

    if argv is not None:
        return run(list(argv))

    def interrupt(*_: object) -> None:
        if not presses or time.monotonic() - presses[-1] > REPEAT_SECONDS:
            presses.append(time.monotonic())
            raise KeyboardInterrupt

    def listen() -> None:
        _on_interrupt(interrupt)
        if presses:
            raise KeyboardInterrupt

    code = run(sys.argv[1:], listen)
    gc.freeze()  # and once more on the way out
    return code


def _on_interrupt(handler: Callable[..., None]) -> None:
    """A batch system's SIGTERM acts as Ctrl-C does."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, handler)
