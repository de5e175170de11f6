"""A static site about a program's loops, for a reader who has nothing installed."""
