"""Fortran's side of the transformations."""

from naraview.transforms.fortran.dialect import Fortran
from naraview.transforms.fortran.layout import rewritten, silenced
from naraview.transforms.fortran.toolchain import Gfortran

DIALECT = Fortran
TOOLCHAIN = Gfortran()

__all__ = ["DIALECT", "TOOLCHAIN", "rewritten", "silenced"]
