"""What a window on some sources shows and can do, without the window."""
