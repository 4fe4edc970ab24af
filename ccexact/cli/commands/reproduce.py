"""List the lessons, or run one: a claim beside what exact arithmetic obtains."""

import argparse
from pathlib import Path
from typing import Any

from ccexact.cli.assignments import add_param_option, with_params
from ccexact.cli.lines import keep_going
from ccexact.cli.output import Exit, Report
from ccexact.io.files import check_outputs
from ccexact.lessons.catalog import find_script, lesson_names, lesson_parameters, lesson_title
from ccexact.lessons.claims import Claims
from ccexact.lessons.notebook import check_notebook, write_notebook
from ccexact.lessons.run import LATE, TIME_LIMIT, Lesson, check_picture, overall, reproduce
from ccexact.model.errors import InputError, notify

CODES = {"confirmed": Exit.YES, "not shown": Exit.YES, "failed": Exit.NO, "undecided": Exit.STOPPED}
HINT = "These are in course order. Run one with: ccexact reproduce LESSON --plot figure.png"


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_mutually_exclusive_group().add_argument
    add("lesson", nargs="?", metavar="LESSON", help="the lesson to run; without one, list them")
    add("--all", action="store_true", help="run every lesson")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--plot", metavar="F", help="draw the figure: .png, .svg, .pdf; .gif for the sweep")
    add("--plot-dir", metavar="D", help="draw each figure as LESSON.png in this folder")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--notebook", metavar="F", help="write a notebook that students can run and alter: .ipynb")
    add("--notebook-dir", metavar="D", help="write each notebook as LESSON.ipynb in this folder")
    add = parser.add_argument
    about = f"seconds for each lesson (default: {TIME_LIMIT})"
    add("--time-limit", metavar="S", default=TIME_LIMIT, help=about)
    add("--seed", metavar="N", help="fixes the random choices (default: the lesson's own)")
    add_param_option(parser)
    group = parser.add_argument_group("parameters", "The list of lessons explains each of these.")
    lessons: dict[str, list[str]] = {}
    for lesson in lesson_names():
        for parameter in lesson_parameters(lesson)[:-1]:
            lessons.setdefault(parameter.name, []).append(lesson)
    for name, owners in lessons.items():
        spellings = [_option(name), f"-{name}"] if len(name) == 1 else [_option(name)]
        group.add_argument(*spellings, metavar="X", help=f"for {', '.join(owners)}")
    parser.set_defaults(parameter_names=list(lessons))


def run(args: argparse.Namespace) -> Report:
    options = {x: value for x in args.parameter_names if (value := getattr(args, x)) is not None}
    if args.lesson is None:
        _check_without_lesson(args, options)
        if not args.all:
            return _listing()
    scripts = list(map(find_script, lesson_names() if args.all else [args.lesson]))
    jobs = []
    for script in scripts:
        given = {x.name: None for x in script.parameters} | options | {"seed": args.seed}
        values = script.read(with_params(given, args.param, script.name))
        figure = _path(args.plot, args.plot_dir, f"{script.name}.png")
        notebook = _path(args.notebook, args.notebook_dir, f"{script.name}.ipynb")
        if figure is not None:
            check_picture(script.name, figure)
        if notebook is not None:
            check_notebook(notebook)
        jobs.append((script.name, values, figure, notebook))
    check_outputs([path for *_, figure, notebook in jobs for path in (figure, notebook)])
    reports = [_run_one(*job, args.time_limit) for job in jobs]
    if not args.all:
        return reports[0]
    entries = [report.data for report in reports]
    verdict = overall(entry["verdict"] for entry in entries)
    lines = [line for report in reports for line in (*report.lines, "")]
    lines += [(entry["lesson"], entry["verdict"]) for entry in entries]
    return Report(CODES[verdict], {"verdict": verdict, "lessons": entries}, lines)


def _check_without_lesson(args: argparse.Namespace, options: dict[str, str]) -> None:
    for name in ("plot", "notebook"):
        if getattr(args, name) is not None:
            raise InputError(f"--{name} needs one lesson; with --all, use --{name}-dir")
    if options or args.param:
        raise InputError("a parameter needs one lesson")
    for name in ("plot_dir", "notebook_dir", "seed"):
        if getattr(args, name) is not None and not args.all:
            raise InputError(f"{_option(name)} needs a lesson, or --all")


def _path(file: str | None, folder: str | None, name: str) -> str | None:
    return file if folder is None else str(Path(folder, name))


def _option(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _setting(name: str, value: object) -> str:
    """A parameter as it is typed."""
    return f"{_option(name)} {','.join(map(str, value)) if isinstance(value, list) else value}"


def _listing() -> Report:
    entries, lines = [], []
    for name in lesson_names():
        title, parameters = lesson_title(name), lesson_parameters(name)
        described = [{"name": x.name, "default": x.default, "help": x.help} for x in parameters]
        entries.append({"lesson": name, "title": title, "parameters": described})
        lines += [
            (name, title),
            *((f"  {_setting(x.name, x.default)}", f"  {x.help}") for x in parameters),
        ]
    return Report(Exit.YES, {"lessons": entries}, [*lines, "", HINT])


def _run_one(
    name: str, values: dict[str, Any], figure: str | None, notebook: str | None, time_limit: str
) -> Report:
    lesson = reproduce(name, time_limit=time_limit, **values)
    written: dict[str, str | None] = {"figure": None, "notebook": None}
    if figure and lesson.reason:
        notify(f"{figure} is not written, since the lesson did not finish")
    elif figure:
        with keep_going():
            lesson.save(figure)
            written["figure"] = figure
    if notebook:
        with keep_going():
            write_notebook(name, notebook, **values)
            written["notebook"] = notebook
    data = {
        "lesson": lesson.name,
        "title": lesson.title,
        "source": lesson.source,
        "parameters": values,
        "verdict": lesson.verdict,
        "claims": [vars(claim) | {"verdict": claim.verdict} for claim in lesson.claims],
        "reason": lesson.reason,
        **written,
        "seconds": lesson.seconds,
    }
    return Report(CODES[lesson.verdict], data, _lines(lesson, written))


def _lines(lesson: Lesson, written: dict[str, str | None]) -> list[str]:
    settings = " ".join(_setting(*pair) for pair in lesson.parameters.items())
    lines = [lesson.title, f"Source: {lesson.source}", "", lesson.text, "", f"With {settings}:", ""]
    if lesson.claims:
        lines += [str(Claims(lesson.claims)), ""]
    ending = [f"{lesson.verdict} in {lesson.seconds:.1f} s"]
    if lesson.reason:
        ending.append(f"{LATE}, so raise --time-limit" if lesson.reason == LATE else lesson.reason)
    elif not any(written.values()):
        ending.append("--plot F draws the figure, and --notebook F writes a notebook")
    ending += [f"the {what} is in {path}" for what, path in written.items() if path]
    return [*lines, "; ".join(ending)]
