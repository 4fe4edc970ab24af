"""Exact constrained clustering, with certificates that anyone can check."""

import importlib
import sys
from types import ModuleType

import lazy_loader

# Loading a package binds its name here. So it is loaded now, and the name is left to the function.
importlib.import_module("ccexact.check")
del globals()["check"]

# The names of __init__.pyi load on first use, so checking a certificate loads no solver.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

# lazy_loader guards `check` with a module subclass, which cloudpickle, and so joblib, refuses.
sys.modules[__name__].__class__ = ModuleType
