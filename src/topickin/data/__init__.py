"""Tables to a corpus and interactions, and the operations on those."""
