"""What a call of each routine reads and writes, as array regions under conditions."""
