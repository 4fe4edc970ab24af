"""An audit as one HTML page, which loads nothing and runs nothing."""

import base64
import io
import json
from collections.abc import Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, get_args

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ccexact.audit.campaign.optimum import Outcome, Run
from ccexact.audit.campaign.promise import Case
from ccexact.audit.priced import PRICED_AT
from ccexact.audit.ratios import range_text
from ccexact.audit.sites import labelled
from ccexact.io.documents import Instance, instance_to_json
from ccexact.io.files import write_text
from ccexact.io.reading import Source
from ccexact.model.display import MAX_ROWS, html_facts, html_table, html_tag
from ccexact.model.numbers import decimal_text
from ccexact.model.reals.enclosure import Enclosure
from ccexact.model.text import exact_text
from ccexact.plot.canvas import COLORS, FAINT, FAULT, INK, label, legend, new_figure, short
from ccexact.plot.clustering import plot_comparison

if TYPE_CHECKING:
    from ccexact.audit.campaign.result import Audit

POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #222; background: #fff;
       max-width: 62rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere; }
table { border-collapse: collapse; margin: 1rem 0; }
th, td { text-align: left; vertical-align: top; padding: .2rem 1.2rem .2rem 0;
         border-bottom: 1px solid #ddd; }
th { white-space: nowrap; }
pre { background: #f4f4f4; padding: .8rem; white-space: pre-wrap; }
img { max-width: 100%; }
"""
OUTCOMES = get_args(Outcome)
# Greater ratios share the last bar.
MAX_DRAWN = Fraction(10**6)


def write_page(path: Source, audit: "Audit") -> None:
    title = f"Audit of {audit.algorithm.name}: {audit.verdict}"
    worst, small = audit.worst, audit.counterexample
    parts = [
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"{html_tag('title', title)}\n<style>{STYLE}</style>\n</head>\n<body>",
        html_tag("h1", title),
        html_facts(audit.facts()),
        *_distribution(audit),
        *(_case(audit, "Worst run", *worst) if worst else ()),
    ]
    if small and small.worst and worst and small is not worst[0]:
        parts += _case(audit, "Shrunk counterexample", small, small.worst)
    if faults := audit.faults:
        rows = [(cause, count, case.instance.name, run.seed) for cause, count, case, run in faults]
        parts += [html_tag("h2", "Faults"), _table(("Cause", "Runs", "First on", "Seed"), rows)]
    header = ("Instance", "Optimum", "Held", "Violated", "Infeasible", "Undecided", "Errors")
    cases = sorted(audit.cases, key=lambda case: case.count("held"))
    counts = [(x.instance.name, _cost(x.optimum.bounds), *map(x.count, OUTCOMES)) for x in cases]
    parts += [html_tag("h2", "Instances"), _table(header, counts), "</body>\n</html>\n"]
    write_text(path, "\n".join(parts))


def _table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    return html_table(header, rows[:MAX_ROWS], len(rows))


def _cost(bounds: Enclosure | None) -> str:
    if bounds is None:
        return "unknown"
    low, high = decimal_text(bounds.low), decimal_text(bounds.high)
    if bounds.value is not None and len(text := exact_text(bounds.value)) <= 40:
        return text if "/" not in text else f"{text} ≈ {low}"
    return f"≈ {low}" if low == high else f"between about {low} and {high}"


def _data(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def _image(figure: Figure, meaning: str) -> str:
    stream = io.BytesIO()
    figure.savefig(stream, format="png", dpi=110)
    return f'<img alt="{meaning}" src="{_data("image/png", stream.getvalue())}">'


def _distribution(audit: "Audit") -> list[str]:
    runs = [run for run in audit.runs if run.cost and run.outcome != "infeasible"]
    if not runs:
        return []
    ordered, highs = sorted(run.low for run in runs), sorted(run.high for run in runs)
    top, promised = (float(min(x, MAX_DRAWN)) for x in (ordered[-1], audit.promise.ratio))
    edges = np.linspace(1, max(top, min(promised, 2 * top), 1.01), 41)
    figure, (ax,) = new_figure()
    figure.set_size_inches(9, 3.6)
    colors = {"held": COLORS[0], "violated": FAULT, "undecided": FAINT}
    groups = {
        x: [float(min(run.low, MAX_DRAWN)) for run in runs if run.outcome == x] for x in colors
    }
    drawn = [outcome for outcome in colors if groups[outcome]]
    ax.hist(
        [groups[x] for x in drawn],
        edges.tolist(),
        stacked=True,
        color=[colors[x] for x in drawn],
        label=[f"{x}: {len(groups[x]):,}" for x in drawn],
    )
    if promised <= edges[-1]:
        ax.axvline(promised, color=INK, linestyle="dashed", label="promise")
    ax.yaxis.set_major_locator(MaxNLocator(integer=True))
    label(ax, "", "cost / optimum", "runs")
    legend(ax)
    shares = {"Least": 0, "Median": 50, "90%": 90, "99%": 99, "Greatest": 100}
    places = (max(-(-len(runs) * x // 100) - 1, 0) for x in shares.values())
    quantiles = [range_text(ordered[at], highs[at]) for at in places]
    return [
        html_tag("h2", "Ratios of the feasible runs"),
        _image(figure, "A histogram of the ratios"),
        _table(list(shares), [quantiles]),
        html_tag("p", "Without a proved optimum a ratio is a range, and its low end is drawn."),
    ]


def _picture(case: Case, run: Run) -> str:
    if run.labels is None or case.optimum.labels is None:
        return ""
    reference = "optimum" if case.optimum.status == "optimal" else "best known"
    problem = case.instance.problem
    title = (
        f"answer: cost {short(run.cost.high)}" if run.cost and run.centers is not None else "answer"
    )
    best, sites = labelled(problem, case.optimum.labels)
    figure, axes = new_figure(2)
    plot_comparison(
        problem,
        run.labels,
        best or (),
        axes,
        titles=(title, reference),
        names=case.instance.names,
        centers=run.centers,
        sites=(run.sites, sites),
    )
    return _image(figure, f"The answer beside the {reference}")


def _case(audit: "Audit", heading: str, case: Case, run: Run) -> list[str]:
    problem = case.instance.problem
    facts = [
        ("instance", case.instance.name),
        ("problem", problem.describe()),
        ("seed", run.seed),
        ("outcome", ": ".join(filter(None, (run.outcome, run.reason)))),
        ("cost", _cost(run.cost)),
        ("priced at", PRICED_AT.get(run.priced_at)),
        ("optimum", _cost(case.optimum.bounds)),
        ("ratio", None if run.outcome == "infeasible" else range_text(run.low, run.high)),
    ]
    name = f"{case.name}.json"
    content = _data("application/json", json.dumps(instance_to_json(Instance(problem))).encode())
    link = f'<a download="{name}" href="{content}">{name}</a>'
    if command := audit.replay(case, run):
        how = f"To replay it, in the folder where the audit ran (the instance is also {link}):"
    else:
        how = f"To replay it, save {link} and run:"
        ratio = exact_text(audit.promise.ratio)
        settings = {"ratio": ratio} | audit.promise.allowance.settings()
        promise = ", ".join(f'{key}="{text}"' for key, text in settings.items())
        call = f'audit(algorithm, "{name}", {promise}, seed={run.seed}, trials=1)'
        command = audit.replay(case, run, name) or f"from ccexact.audit import audit\n{call}"
    picture = _picture(case, run)
    return [
        html_tag("h2", heading),
        html_facts(facts),
        picture,
        f"<p>{how}</p>",
        html_tag("pre", command),
    ]
