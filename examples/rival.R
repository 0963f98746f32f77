# A method in base R: k-means on the leading eigenvectors of each level's ties.
method <- function(data, n_blocks = 3) {
  cluster <- function(ties) {
    vectors <- eigen(ties + t(ties), symmetric = TRUE)$vectors[, seq_len(n_blocks)]
    kmeans(vectors, n_blocks, nstart = 5)$cluster
  }
  list(
    blocks_individuals = cluster(data$individuals),
    blocks_organizations = cluster(data$organizations)
  )
}
