"""What one thread does in a construct, callees included."""
