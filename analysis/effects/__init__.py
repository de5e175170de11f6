"""What each routine reads and writes, as regions under conditions."""
