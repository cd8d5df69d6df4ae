"""Items for a history: signals propose candidates, and a reranker orders them."""
