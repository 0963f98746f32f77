# Calls the R package manet (Ranciati et al.) for one chain.
library(manet)

method <- function(data, n_clusters = 2, iterations = 10000, burn_in = 4000) {
  fit <- manet(data$attendance * 1, K = n_clusters, maxT = iterations, seed = sample.int(1e9, 1))
  probabilities <- colMeans(fit$p.allocation.chain[seq(burn_in + 1, iterations), , ])
  parents <- fit$parent.heir.clusters[max.col(probabilities, "first"), ]
  list(heirs = as.integer(parents %*% 2^(seq_len(n_clusters) - 1)), n_clusters = n_clusters)
}
