"""Branch and price on the set-partitioning problem: the methods `boxes`, `medoids` and `price`.

1. The master sets the prices by a proximal bundle method. `price` has a simplex master instead:
   among few rows or tiny clusters, the master is sparse and each pass of the pricer is dear.
2. Climbing finds most new clusters. It takes the best set of rows for a centre, moves the centre
   to that set, and repeats.
3. The exact pricer finds the rest, and proves what a cluster can gain at most. It goes through the
   sites, or halves boxes of centres. In a small box most rows are surely in or surely out, and the
   others get a concave upper bound.
4. Branching asks how many centres lie in a region, or else whether two rows share a cluster. A few
   rounds on each side of several regions show which of them raises the bound most.
5. A cheaper clustering can use only clusters that gain nearly the most. Branch and cut closes the
   last gap by an exact cover among those.

The pricer merges must-linked rows, and has a multiplier for each limit and each clique of
cannot-links. If those leave a gap, it branches on the number of rows of a colour, for up to 24
combinations of colours, and then on single rows. Outliers have a column of their own, each class
of a prior has a column type, and a free k is a row of the master.

Any prices give a bound, so a long run proves one now and then, a coarse one first. Boxes have
corners on a grid of 2**28 steps and prices have about 60 bits, so finer differences leave a gap.
proofs/branch-and-price.md says how the checker replays all this in integers.
"""
