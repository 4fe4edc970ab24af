"""Clusterings without proofs: `start`, and the steps that other algorithms share.

The first round takes about as long as ten runs of Lloyd's algorithm. Later rounds double the
effort, and end when three in a row bring nothing.

- Simulated annealing moves one centre at a time, and repairs the clusters around both places. A
  min-cost flow meets the sizes. On many rows it anneals on a sample, or on the means of cells.
- Medoids are also swapped, as in FasterPAM. k-center and diameter start from farthest first.
- For links, loads, colours, allowed sizes and penalties, single rows are moved and swapped at a
  rising price for each broken constraint.
- `pairwise` takes those moves up to 1,500 rows. Beyond that all rows move at once, or it gets the
  clusters of k-medoids if there are constraints other than sizes.
- Monotonic clusters and neighbours are met through stricter constraints that are easier to search.
- With k free, it tries the largest counts that are allowed, and then those near the best.
"""
