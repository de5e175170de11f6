"""Which routines call which."""
