"""The example data that comes with the package."""

from pathlib import Path

from ccexact.parameters import choice

# Each file's folder in a clone, and its credit. pyproject.toml copies them into the wheel.
EXAMPLES = {
    "iris.csv": ("instances", "150 flowers, 4 measurements (E. Anderson; R. A. Fisher, 1936)"),
    "species.txt": (".", "the species of each row of iris.csv (E. Anderson; R. A. Fisher, 1936)"),
    "wine.csv": ("instances", "178 wines, 13 measurements (M. Forina et al.; UCI repository)"),
    "customers.csv": ("docs/examples", "10 made-up customers, each with a demand"),
    "depots.csv": ("docs/examples", "5 made-up sites for them, each with a rent and a capacity"),
    "mine.py": ("docs/examples", "a simple algorithm, for trying out audit and compare"),
}


def example(name: str) -> Path:
    """The path of an example file, which is there after any kind of install.

    Iris and Wine are as scikit-learn ships them. Iris was measured by E. Anderson and published by
    R. A. Fisher in 1936. Wine is by M. Forina et al., from the UCI Machine Learning Repository.

    Parameters:
        name: `"iris.csv"`, `"wine.csv"`, or `"species.txt"` for the species of Iris as labels.
            `"customers.csv"` and `"depots.csv"` are a small made-up facility location problem.
            `"mine.py"` is an algorithm for `audit`.

    Returns:
        The path, to be given to `read_table` or `read_labels`.

    Examples:
        >>> import ccexact as cc
        >>> points = cc.read_table(cc.example("iris.csv")).points()
        >>> cc.Problem(points, k=3).describe()
        'kmeans on 150 rows in dimension 4; k = 3'
    """
    folder, _ = EXAMPLES[choice(EXAMPLES)(name, "example")]
    in_wheel = Path(__file__).parent / "data" / name
    return in_wheel if in_wheel.exists() else Path(__file__).parents[2] / folder / name
