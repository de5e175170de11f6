"""Builds and runs a program before and after its directives. Nothing else runs users' code."""

from naraview.transforms.verify.check import Mismatch, Verification, verify
from naraview.transforms.verify.settings import VerifyOptions

__all__ = ["Mismatch", "Verification", "VerifyOptions", "verify"]
