"""C's types, numbers and addresses, as the IR models them."""
