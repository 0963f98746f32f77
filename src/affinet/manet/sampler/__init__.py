"""The Markov chains of manet and manet+cov. `sweep` has the outline of one iteration."""
