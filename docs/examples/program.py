"""A program for `ccexact audit --command`: k slabs of equal size along a random coordinate."""

import json
import random
import sys
from fractions import Fraction
from pathlib import Path

instance, seed = json.loads(Path(sys.argv[-2]).read_text()), int(sys.argv[-1])
# A number is an integer, or a string such as "0.5" or "1/3".
points = [[Fraction(x) for x in row] for row in instance["points"]]
axis = random.Random(seed).randrange(len(points[0]))
order = sorted(range(len(points)), key=lambda row: points[row][axis])
for row in range(len(points)):
    print(order.index(row) * instance["k"] // len(points))
