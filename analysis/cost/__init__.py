"""How much work each loop does."""
