"""Stands in for the `cython` module in the plain build. The compiler never reads it."""

from contextlib import nullcontext

compiled = False
nogil = nullcontext()
