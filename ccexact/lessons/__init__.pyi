from .catalog import lesson_names, lesson_parameters, lesson_title
from .claims import Claim, Claims
from .drawing import BLACK, COLORS, GREY, RED, dots, finish, name_points, new_axes, rings
from .notebook import write_notebook
from .optima import Optimum, Unproved, proved_optimum, proved_status
from .points import (
    Point,
    centroid,
    cost_at,
    lloyd,
    members,
    random_disc,
    square_root,
    squared_distance,
)
from .run import Lesson, reproduce

__all__ = [
    "BLACK",
    "COLORS",
    "GREY",
    "RED",
    "Claim",
    "Claims",
    "Lesson",
    "Optimum",
    "Point",
    "Unproved",
    "centroid",
    "cost_at",
    "dots",
    "finish",
    "lesson_names",
    "lesson_parameters",
    "lesson_title",
    "lloyd",
    "members",
    "name_points",
    "new_axes",
    "proved_optimum",
    "proved_status",
    "random_disc",
    "reproduce",
    "rings",
    "square_root",
    "squared_distance",
    "write_notebook",
]
