"""Work that runs off the window's thread, and can be cancelled."""
