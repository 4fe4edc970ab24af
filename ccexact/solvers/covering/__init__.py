"""k-center and diameter, as covering and colouring problems: the method `threshold`.

Distances are compared by their *keys*, which are integers in the same order. A *level* is a key,
and to *refute* it is to prove that no clustering has a smaller one. Bisection over the levels
works on a sample of the rows:

1. Local search looks for a solution for the sample. The rows that it misses join the sample.
2. If local search fails, a tree decides the sample, and its steps are the proof. For k-center that
   is a set cover, in which centres that serve no more than another share its column. For diameter
   it is a colouring, or branch and cut on cliques if that tree grows large.
3. The sample heeds only some constraints. If its optimum breaks another, the partition step
   assigns the rows to its centres, which often reaches the same level.
4. Otherwise an integer program for whole clusterings goes on from the sample's bound.
"""
