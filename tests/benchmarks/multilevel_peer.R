# Times MLVSBM on the matrices in a folder, and writes its blocks as JSON.
library(MLVSBM)
paths <- commandArgs(trailingOnly = TRUE)
read <- function(name) unname(as.matrix(read.csv(file.path(paths[1], name), header = FALSE)))
levels <- list(I = read("individuals.csv"), O = read("organizations.csv"))
network <- mlvsbm_create_network(levels, read("affiliation.csv"), lapply(levels, Negate(isSymmetric)))
# MLVSBM sometimes stops on a NaN. It then gets another seed, and only the last try is timed.
for (seed in 0:4) {
  set.seed(seed)
  time <- system.time(fit <- try(mlvsbm_estimate_network(network, nb_cores = 1), silent = TRUE))
  if (!inherits(fit, "try-error")) break
}
if (inherits(fit, "try-error")) {
  writeLines("null", paths[2])
  quit()
}
cpu <- sum(time[c("user.self", "sys.self", "user.child", "sys.child")])
answer <- sprintf('{"cpu": %f, "blocks": [[%s], [%s]]}', cpu, toString(fit$Z$I), toString(fit$Z$O))
writeLines(answer, paths[2])
