"""Tests at run time under which a loop carries no dependence."""
