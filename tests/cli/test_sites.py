"""The options that state sites, as a user types them."""

import json

import pytest

import ccexact as cc
from ccexact.cli import main
from ccexact.plot import new_figure, plot_clustering

FILES = {
    "rows.csv": "x,y,load,reach\n0,0,1,9\n2,0,3,2\n10,0,1,9\n12,0,1,9\n",
    # The coordinates are in another order.
    "sites.csv": "name,y,x,rent,room,kind\na,0,0,5,3,red\nb,0,2,1,3,red\nc,0,11,1,9,blue\n",
    "costs.csv": "0,0,9\n0,9,0\n9,0,0\n1,1,1\n",
    "own.txt": "3 2\n0 0 12 6\n3 4 5 6\n30 40 4 4\n",
}
TABLE = "rows.csv --columns x,y --objective kmedoids --sites sites.csv"
COLUMNS = "costs.csv --precomputed --objective kmedoids --sites columns"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)

    def command(line):
        code = main([*line.split(), "--json"])
        out, err = capsys.readouterr()
        return code, json.loads(out) if code != 2 else err

    return command


@pytest.mark.parametrize(
    ("options", "cost", "sites"),
    [
        (f"{TABLE} --opening-cost rent", "6", [1, 2]),
        (f"{TABLE} --opening-cost 30", "50", [1]),
        (f"{TABLE} --opening-cost rent --loads load --site-capacity room", "9", [0, 1, 2]),
        (f"{TABLE} --site-colors kind --quota red=0", "22", [2]),
        (f"{TABLE} -k 2 --open-sites 0,1", "18", [0, 1]),
        (f"{TABLE} --opening-cost 0,50,0 --radii reach --site-capacity 1,1,4", "52", [0, 1, 2]),
        (f"{TABLE} -k 2 --opening-cost rent --fault-tolerance 2", "44", [1, 2]),
        (f"{COLUMNS} --opening-cost 1,2,3", "4", [0, 1]),
        ("own.txt --format pmedcap --objective kmedoids --sites rows", "5", [0, 2]),
    ],
)
def test_each_option_has_its_meaning(run, options, cost, sites):
    code, found = run(f"solve {options} --certificate c.json")
    assert (code, found["objective"], sorted(found["sites"])) == (0, cost, sorted(sites))
    assert run(f"check c.json --data {options}")[0] == 0


def test_the_relaxation_and_its_gap(run):
    code, found = run(f"solve {COLUMNS} --opening-cost 1 --relaxation --export-model m.lp")
    assert (code, found["relaxation"], found["integrality_gap"]) == (0, "5/2", "6/5")
    assert found["lp"]["primal"]["open_0"] == "1/2" and found["lp"]["dual"]


def test_feasibility_alone(run):
    assert run(f"feasible {TABLE} -k 2 --radii reach")[0] == 0
    code, found = run(f"feasible {TABLE} -k 1 --site-capacity 3,3,3")
    assert code == 1 and "1 open site can hold at most 3" in found["reason"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("rows.csv -k 2 --objective kmedoids --opening-cost 1", "--opening-cost needs --sites"),
        ("rows.csv -k 2 --sites rows", "kmeans on sites is kmedoids with the metric sqeuclidean"),
        ("costs.csv -k 2 --precomputed --objective kmedian", "k-median is kmedoids"),
        ("costs.csv -k 2 --precomputed --objective kmedoids --sites sites.csv", "--sites columns"),
        ("rows.csv -k 2 --objective kmedoids --relaxation", "--sites rows"),
        ("own.txt --format pmedcap --objective kmedoids", "--sites rows"),
        (f"{TABLE} --site-colors kind --quota green=1", "no site has the colour 'green'"),
        (f"{TABLE} --site-colors kind --quota red", "COLOR=N"),
        (f"{TABLE} -k 2 --site-colors kind", "needs --quota"),
        (f"{TABLE} -k 2 --site-capacity size", "no column 'size'"),
        (f"{TABLE} -k 2 --open-sites 3", "no site 3"),
        (f"{TABLE} --opening-cost -1", "must not be negative"),
        (f"{TABLE} -k 2 --method medoids", "does not handle sites; use sites"),
        (f"{TABLE} -k 2 --labels-out sites.csv", "sites.csv"),
        (TABLE, "give -k"),
        (f"{COLUMNS} --opening-cost rent", "these sites have no table"),
    ],
)
def test_a_mistake_gets_one_line(run, options, message):
    code, error = run(f"solve {options}")
    assert code == 2 and message in error and error.count("\n") == 1


def test_a_picture_shows_open_and_closed_sites():
    sites = cc.Sites([[0, 1], [5, 5], [9, 1], [7, 7]], open=[3], opening_cost=1)
    problem, ax = cc.Problem([[0, 0], [9, 0]], 3, (), "kmedoids", sites=sites), new_figure()[1][0]
    plot_clustering(problem, [0, 1], ax, sites=[2, 0, 3])
    marks = dict(zip(*ax.get_legend_handles_labels()[::-1], strict=True))
    assert marks["1 closed site"].get_offsets().tolist() == [[5, 5]] and "3 open sites" in marks
    assert "21.11" in ax.get_title()
    with pytest.raises(cc.InputError, match="each cluster's site"):
        plot_clustering(problem, [0, 1], ax)
