"""OpenMP directives: for one loop, or for the loops of a program that repay them."""
