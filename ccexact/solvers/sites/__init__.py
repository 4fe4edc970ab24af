"""Problems whose centres come from sites.

1. Swaps choose a first set of open sites, and the rows are assigned to them under the constraints.
2. Each row gets a price, and each site a multiplier for each of its limits. The Lagrangian bound is
   smoothed and maximised by L-BFGS.
3. Where limits tell up to five classes of rows apart, as fair shares do, each site must take a
   whole number of each class. That lifts the bound above the LP's.
4. Branch and cut solves the textbook model on the pairs of a row and a site that the bound leaves.
   Under loads, it branches on the doubtful sites first, and adds knapsack cuts.
"""
