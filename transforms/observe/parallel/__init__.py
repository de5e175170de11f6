"""Records what the ranks or the threads of a program do, for a replay."""
