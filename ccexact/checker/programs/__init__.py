"""0-1 programs that the checker builds from a node, and the replay of a search on one.

Several proof rules share them. proofs/programs.md has the argument.
"""
