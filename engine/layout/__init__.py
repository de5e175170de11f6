"""Where everything goes on the page. Pure NumPy, shared by the window and every export."""
