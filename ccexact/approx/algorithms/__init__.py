"""The algorithms, one file each. `list_kmeans.py` is `list-kmeans`, and `3shacc.py` is `3shacc`.

The first line of the file's docstring is its help. The rest states the objective, the guarantee,
the running time and the source. The command imports every file, so heavy imports stay inside
functions. A file has:

    run(problem, *, seed, **parameters) -> Outcome
    PARAMETERS: tuple[Parameter, ...]   optional; each becomes an option, and `run` gets them all
    EPSILON: Fraction                   optional; the default, and then `run` also gets `epsilon`
    OBJECTIVE: str                      optional; the command's default for a table

It may also have these, the first if it needs only one pass:

    run_stream(chunks, k, *, seed, **parameters) -> Outcome
    requirements(problem, **parameters) -> Mapping[str, object]    what its theorem would need
    make_list(problem, *, seed, **parameters) -> Listing           its candidate tuples

`chunks` is any iterable of tables of rows; the command reads them in `cli/streams.py`. `run`
raises InputError for a problem that it does not take. It need not price or check its labels.
One that improves an answer step by step asks `stopping.stop_request` when to hand back its best.
"""
