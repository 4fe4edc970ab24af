"""Clustering on a line, as a shortest path through the cuts between the sorted points.

With one range of sizes for all clusters, the graph has one layer, and a price on each cluster is
adjusted until there are k. Allowed sizes with gaps take a layer for each number of clusters, and
different sizes a layer for each multiset of clusters already placed.

For p = 1 and 2, a search in pairs of floats with a proved error discards the cuts that no optimum
can use, and exact numbers choose among the rest. For a larger p, all the work is exact. So is most
of the work for a certificate with several layers, which is built only when it is asked for.
"""
