"""How close items and texts are: neighbours, search and relate."""
