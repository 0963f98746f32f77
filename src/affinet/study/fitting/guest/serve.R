# Answers requests for fits of an R script's `method`, until there are no more.
# A message is its length as a double, then one value, laid out as r_values.py describes.
.serve <- function() {
  kinds <- c("NULL", "list", "logical", "integer", "double", "character")

  read_value <- function(from) {
    read <- function(what, n) readBin(from, what, n, endian = "little")
    text <- function(n) `Encoding<-`(read("character", n), "UTF-8")
    kind <- kinds[read("integer", 1) + 1]
    shape <- read("integer", read("integer", 1))
    if (kind == "NULL") return(NULL)
    if (kind == "list") {
      labels <- text(shape)
      value <- lapply(labels, function(label) read_value(from))
      return(if (any(nzchar(labels))) `names<-`(value, labels) else value)
    }
    value <- if (kind == "character") text(prod(shape)) else read(kind, prod(shape))
    if (length(shape) > 1) array(value, shape) else value
  }

  write_value <- function(value, to, name = "the result") {
    write <- function(x) writeBin(x, to, endian = "little")
    if (is.data.frame(value) || isS4(value)) value <- as.matrix(value)
    if (is.factor(value)) value <- as.integer(value)
    if (is.list(value)) value <- value[!vapply(value, is.null, TRUE)]
    if (is.atomic(value) && anyNA(value)) suppressWarnings(storage.mode(value) <- "double")
    if (!typeof(value) %in% kinds) stop(name, " must hold numbers or text, not ", typeof(value))
    shape <- if (is.array(value) && !is.list(value)) dim(value) else length(value)
    if (!is.list(value) && !is.array(value) && shape == 1) shape <- integer()
    write(c(match(typeof(value), kinds) - 1L, length(shape), shape))
    if (is.list(value)) {
      labels <- if (is.null(names(value))) character(shape) else names(value)
      writeBin(enc2utf8(labels), to, useBytes = TRUE)
      for (i in seq_along(value)) write_value(value[[i]], to, labels[i])
    } else if (is.character(value)) {
      writeBin(enc2utf8(as.vector(value)), to, useBytes = TRUE)
    } else if (length(value)) {
      write(as.vector(unclass(value)))
    }
  }

  as_bytes <- function(value) {
    force(value)
    to <- rawConnection(raw(), "wb")
    on.exit(close(to))
    write_value(value, to)
    rawConnectionValue(to)
  }

  # Sends how `work` went, and then what it returned.
  answer <- function(work) {
    header <- list()
    result <- tryCatch(
      withCallingHandlers(
        as_bytes(work),
        warning = function(w) {
          if (is.null(header$warning)) header$warning <<- paste("Warning:", conditionMessage(w)[1])
        },
        error = function(e) {
          calls <- vapply(sys.calls(), function(call) substr(deparse(call, nlines = 1), 1, 100), "")
          calls <- calls[cumsum(startsWith(calls, "method(") | startsWith(calls, "source(")) > 0]
          message(paste(c("Traceback:", calls[-length(calls)]), collapse = "\n  "))
        }
      ),
      error = function(e) {
        text <- conditionMessage(e)[1]
        message("Error: ", text)
        header$error <<- paste("Error:", text)
        header$memory <<- grepl("cannot allocate|memory exhausted|memory limit|bad_alloc", text)
        as_bytes(NULL)
      }
    )
    flush(stdout())
    usage <- list(pid = Sys.getpid(), clock = sum(proc.time()[-3], na.rm = TRUE))
    bytes <- c(as_bytes(c(header, usage)), result)
    # Opened for each message, since a script may close all connections.
    answers <- file(paths[3], "wb", raw = TRUE)
    writeBin(c(writeBin(as.double(length(bytes)), raw(), endian = "little"), bytes), answers)
    close(answers)
  }

  next_request <- function() {
    requests <- file(paths[2], "rb", raw = TRUE)
    on.exit(close(requests))
    size <- readBin(requests, "double", endian = "little")
    if (isTRUE(size > 0)) read_value(requests)
  }

  paths <- commandArgs(trailingOnly = TRUE)
  options(warn = 1)
  answer({
    source(paths[1], local = globalenv())
    method <- get0("method", globalenv(), mode = "function", inherits = FALSE)
    if (is.null(method)) stop("it defines no function named method")
    get0("warm_up", globalenv(), "function", inherits = FALSE, ifnotfound = list)()
    NULL
  })
  while (!is.null(request <- next_request())) {
    set.seed(request$seed)
    data <- request$data
    answer(do.call("method", c(quote(data), request$options)))
  }
}

# The script's own definitions then replace nothing that is used here.
environment(.serve) <- baseenv()
.serve()
