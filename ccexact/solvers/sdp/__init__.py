"""The matrix relaxation of k-means (proofs/matrix.md), its two solvers, and its branching.

At each node, ADMM alternates between the semidefinite cone, of which it tracks only the top
eigenvectors if they are few, and the linear rows. Large problems run in single precision until the
gap is nearly closed. Between rounds, violated star and clique rows are added, idle ones are
dropped, and the solution is rounded to a clustering.

The best clustering and its ties are excluded, so the bound is on the second best. Once it passes
the best cost, the multipliers are rounded to integers and checked. A bound that closes nothing is
checked now and then, and shortly before the time limit, so a large run may end a little early.
The method `milp` runs the same tree on LP duals, with no semidefinite part.
"""
