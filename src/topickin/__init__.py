"""Fast LDA topic models, and the recommendations built on them."""
