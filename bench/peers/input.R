# The lines of standard input: the input's stem; columns, gap, patience and repeats; strengths; optima.
ask <- readLines("stdin")
numbers <- function(line) scan(text = ask[line], quiet = TRUE)
set <- setNames(as.list(numbers(2)), c("cols", "gap", "patience", "repeats"))

path <- function(name) paste0(ask[1], ".", name, ".npy")
part <- function(name, what = "double", size = 8) {
  con <- file(path(name), "rb")
  on.exit(close(con))
  readBin(con, "raw", 128)
  readBin(con, what, (file.size(path(name)) - 128) / size, size, endian = "little")
}

y <- part("y")
x <- if (file.exists(path("starts"))) {
  sparseMatrix(j = part("index", "integer", 4), p = part("starts", "integer", 4), x = part("x"), dims = c(length(y), set$cols), index1 = FALSE)
} else {
  matrix(part("x"), ncol = set$cols, byrow = TRUE)
}
