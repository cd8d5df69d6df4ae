"""How a corpus takes in new rows, item tables and removals."""
