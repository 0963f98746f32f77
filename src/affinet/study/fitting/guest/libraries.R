# Prints, as JSON, the versions of R, of the named packages that are installed, and of all that
# those require. None of them is loaded.
found <- c(R = as.character(getRversion()))
pending <- commandArgs(trailingOnly = TRUE)
while (length(pending)) {
  path <- if (!pending[1] %in% names(found)) find.package(pending[1], quiet = TRUE)
  if (length(path)) {
    about <- read.dcf(file.path(path, "DESCRIPTION"), c("Version", "Depends", "Imports"))
    found[pending[1]] <- about[1]
    required <- unlist(strsplit(about[-1][!is.na(about[-1])], ","))
    pending <- c(pending, setdiff(trimws(sub("[(].*", "", required)), ""))
  }
  pending <- pending[-1]
}
cat("\n{", paste0('"', names(found), '": "', found, '"', collapse = ", "), "}\n")
