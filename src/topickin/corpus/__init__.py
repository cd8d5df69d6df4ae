"""What is modelled: ids, tokens, kinds, times, weights and the item table."""
