"""Run a lesson within a time limit, and draw its figure."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cloudpickle

from ccexact.io.reading import Source
from ccexact.lessons.catalog import find_script
from ccexact.lessons.claims import Claim, Verdict
from ccexact.lessons.optima import Unproved
from ccexact.model.errors import InputError
from ccexact.model.numbers import Number
from ccexact.model.stopping import stopped
from ccexact.solvers.engine.interrupts import interruptible

if TYPE_CHECKING:
    from matplotlib.animation import FuncAnimation
    from matplotlib.axes import Axes

# With the time to start and to draw, a lesson stays under a minute.
TIME_LIMIT = 50
LATE = "the time limit came before a proof"


@dataclass(frozen=True)
class Picture:
    """What a script defines for its figure. `draw` takes as many axes as there are `panels`."""

    panels: int
    draw: Callable[[Sequence["Axes"]], None]
    animate: Callable[["Axes"], "FuncAnimation"] | None

    def __getstate__(self) -> bytes:
        # Plain pickle refuses functions that no module holds.
        return bytes(cloudpickle.dumps(vars(self)))

    def __setstate__(self, state: bytes) -> None:
        vars(self).update(cloudpickle.loads(state))


@dataclass(frozen=True)
class Lesson:
    """A lesson that has run.

    Attributes:
        name: Its name.
        title: Its title.
        text: Its explanation.
        source: Who makes the claims.
        parameters: The value of each parameter, and the seed.
        claims: Each `Claim`, with what was obtained. A lesson that stopped has those before that.
        seconds: How long it ran.
        reason: Why it stopped before its end, or None. It then has no figure.

    Examples:
        >>> import ccexact as cc
        >>> lesson = cc.reproduce("certificate", k=2)
        >>> lesson.verdict, lesson.parameters["k"], len(lesson.plot()) == lesson.panels
        ('confirmed', 2, True)
    """

    name: str
    title: str
    text: str = field(repr=False)
    source: str = field(repr=False)
    parameters: Mapping[str, Any]
    claims: Sequence[Claim] = field(repr=False)
    seconds: float
    reason: str | None
    _picture: Picture | None = field(repr=False)

    @property
    def verdict(self) -> Verdict:
        """The first of "failed", "undecided" and "not shown" that applies, or "confirmed"."""
        verdicts: list[Verdict] = [claim.verdict for claim in self.claims]
        return overall([*verdicts, "undecided"] if self.reason else verdicts)

    @property
    def panels(self) -> int:
        """The number of axes in the figure."""
        return self._finished().panels

    def plot(self, axes: Sequence["Axes"] | None = None) -> Sequence["Axes"]:
        """Draw the figure on these axes, or on new ones of pyplot, and return them."""
        from ccexact.lessons.drawing import new_axes

        axes = new_axes(self.panels) if axes is None else axes
        if len(axes) != self.panels:
            raise InputError(f"{self.name} draws on {self.panels} axes, not {len(axes)}")
        self._finished().draw(axes)
        return axes

    def save(self, path: Source) -> None:
        """Write the figure as PNG, SVG or PDF, or the lesson's animation as a GIF."""
        from ccexact.plot import new_figure, save_animation, save_figure

        check_picture(self.name, path)
        if (animate := self._finished().animate) and Path(path).suffix.lower() == ".gif":
            save_animation(animate(new_figure()[1][0]), path)
        else:
            figure, axes = new_figure(self.panels)
            self.plot(axes)
            save_figure(figure, path)

    def _finished(self) -> Picture:
        if self._picture is None:
            raise InputError(f"{self.name} has no figure: {self.reason}")
        return self._picture


def overall(verdicts: Iterable[Verdict]) -> Verdict:
    found = set(verdicts)
    worst_first: tuple[Verdict, ...] = ("failed", "undecided", "not shown")
    return next((verdict for verdict in worst_first if verdict in found), "confirmed")


def check_picture(name: str, path: Source) -> None:
    from ccexact.plot.canvas import FORMATS, check_format

    check_format(path, (*FORMATS, ".gif") if find_script(name).animated else FORMATS)


def reproduce(
    name: str, *, seed: int | None = None, time_limit: Number | None = TIME_LIMIT, **parameters: Any
) -> Lesson:
    """Run a lesson, and compare each of its claims with what exact arithmetic obtains.

    Every optimum that it uses is proved, and the certificate is checked.

    Parameters:
        name: One of `ccexact.lessons.lesson_names()`.
        seed: Fixes the lesson's random choices; by default the lesson's own.
        time_limit: Seconds for the whole lesson, after which it is undecided. None is no limit.
        **parameters: Any of those that `ccexact.lessons.lesson_parameters(name)` lists.

    Returns:
        A `Lesson`, with its claims, its verdict and its figure.

    Raises:
        InputError: For an unknown lesson or parameter, or a value out of range.

    Examples:
        >>> import ccexact as cc
        >>> cc.reproduce("r-gather").verdict
        'confirmed'
        >>> cc.reproduce("r-gather", r=5, seed=7).verdict
        'not shown'
    """
    script, started = find_script(name), time.monotonic()
    values = script.read({**parameters, "seed": seed})
    variables: dict[str, Any] = {"__name__": "__main__"}
    picture, reason = None, LATE
    with interruptible(time_limit) as stop:
        try:
            script.run(values, variables)
            picture = Picture(variables["panels"], variables["draw"], variables.get("animate"))
        except Unproved as error:
            reason = LATE if stopped() else str(error)
        except Exception:
            # A step that the stop cuts short leaves the next one without its input.
            if not stopped():
                raise
    if stop.interrupted:
        raise KeyboardInterrupt
    return Lesson(
        name=script.name,
        title=script.title,
        text=script.text,
        source=script.source,
        parameters=values,
        claims=tuple(variables.get("claims", ())),
        seconds=time.monotonic() - started,
        reason=None if picture else reason,
        _picture=picture,
    )
