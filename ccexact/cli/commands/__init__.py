"""The table of commands. Each is a module, whose docstring starts with its line of help.

`args.started` is the `time.monotonic()` at which the command began. `cli.problem` and `cli.search`
hold the options that commands share. `cli.protocol` says what each must define.
"""

# In the order of --help. Only the command that runs is imported.
COMMANDS = (
    "solve", "check", "feasible", "verify", "batch", "audit", "compare",
    "approx", "generate", "reproduce", "example",
)  # fmt: skip
