"""Latent Dirichlet allocation: sampling, priors, estimates and the choice of K."""
