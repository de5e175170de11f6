"""From the accesses of a loop to its verdict."""
