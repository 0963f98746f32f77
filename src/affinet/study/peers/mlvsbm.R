# Calls the R package MLVSBM (Chabert-Liddell et al.) with its defaults, on one core.
library(MLVSBM)

method <- function(data, ...) {
  directed <- rep_len(data$directed, 2)
  network <- mlvsbm_create_network(
    list(I = data$individuals, O = data$organizations),
    data$affiliation * 1,
    directed = list(I = directed[1], O = directed[2]),
    distribution = list(data$family, data$family)
  )
  said <- capture.output(fit <- mlvsbm_estimate_network(network, nb_cores = 1, ...))
  list(
    blocks_individuals = fit$Z$I,
    blocks_organizations = fit$Z$O,
    # It prints its verdict, and does not return it.
    interdependent = any(grepl("Interdependence is detected", said, fixed = TRUE))
  )
}
