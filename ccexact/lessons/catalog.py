"""The table of lessons. Each is a script in `topics`, named as it is but with underscores."""

from pathlib import Path

from ccexact.lessons.script import Script, read_script
from ccexact.parameters import Parameter, choice

# In the order of a course: a lesson may rely on those before it.
COURSE = (
    "lloyd",
    "farthest-first",
    "certificate",
    "integrality-gap",
    "r-gather",
    "l-diversity",
    "price-of-fairness",
    "simplex-lemma",
    "median-outside",
    "center-copies",
    "list-bound",
    "separation",
    "bitangent-sweep",
    "planar-3sat",
    "sqrt-sum",
    "dead-ends",
    "doubling",
    "iris",
)
TOPICS = Path(__file__).with_name("topics")


def find_script(name: str) -> Script:
    name = choice(COURSE)(name, "lesson")
    return read_script(name, TOPICS / f"{name.replace('-', '_')}.py")


def lesson_names() -> tuple[str, ...]:
    """The names of all lessons, in the order of a course.

    Returns:
        The names that `reproduce` takes.

    Examples:
        >>> from ccexact.lessons import lesson_names
        >>> lesson_names()[:2]
        ('lloyd', 'farthest-first')
    """
    return COURSE


def lesson_title(name: str) -> str:
    """A lesson's title. The lesson is not run.

    Parameters:
        name: One of `lesson_names()`.

    Returns:
        The title, in one line.

    Examples:
        >>> from ccexact.lessons import lesson_title
        >>> lesson_title("r-gather")
        'r-gather loses locality'
    """
    return find_script(name).title


def lesson_parameters(name: str) -> tuple[Parameter, ...]:
    """What a lesson can be given, with the seed last. The lesson is not run.

    Parameters:
        name: One of `lesson_names()`.

    Returns:
        Each parameter's `name`, its `default`, and a `help` that states its range.

    Examples:
        >>> from ccexact.lessons import lesson_parameters
        >>> {x.name: x.default for x in lesson_parameters("r-gather")}
        {'r': 20, 'distance': 34, 'seed': 1}
    """
    return find_script(name).parameters
