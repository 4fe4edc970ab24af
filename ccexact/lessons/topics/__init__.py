"""The lessons, one file each; the file's name, with hyphens, is the lesson's name.

The first line of the file's docstring is the title, and the rest is the text for the reader.

    SOURCE                       who makes the claim
    run(prover) -> Experiment    computes the claims, and says how to draw them
    ANIMATED = True              only if the experiment has an animation

Every optimum comes from the prover, which keeps the time limit and checks the certificate.
"""

# Every lesson, in the order of a course: a lesson may rely on those before it.
COURSE = (
    "r-gather",
    "l-diversity",
    "simplex-lemma",
    "median-outside",
    "center-copies",
    "list-bound",
    "separation",
    "bitangent-sweep",
    "planar-3sat",
    "sqrt-sum",
    "dead-ends",
    "doubling",
    "iris",
)

DING = "Ding and Xu, A Unified Framework for Clustering Constrained Data without Locality Property"
BHATTACHARYA = "Bhattacharya, Kumar and Jaiswal, Faster Algorithms for Constrained k-Means Problem"
LIN = "Lin, Size constrained clustering problems in fixed dimension"
GONZALEZ_ALMAGRO = "González-Almagro, Constrained Clustering Challenges and Frontiers"
GEOMBLOG = "The Geomblog, Large-Data Clustering Part I: Clusters of clusters"
