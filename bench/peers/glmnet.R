# Times glmnet's L1 path at the loosest threshold that brings every fit within the gap of its optimum.
# The lines of standard input: the input's stem; columns, gap, patience and repeats; strengths; optima.
suppressMessages(library(glmnet))

ask <- readLines("stdin")
numbers <- function(line) scan(text = ask[line], quiet = TRUE)
set <- setNames(as.list(numbers(2)), c("cols", "gap", "patience", "repeats"))
strengths <- numbers(3)
optima <- numbers(4)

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

run <- function(threshold) {
  seconds <- system.time(
    fit <- glmnet(x, y, "binomial", lambda = strengths / length(y), standardize = FALSE, control = list(thresh = threshold))
  )[["elapsed"]]
  list(fit = fit, seconds = seconds)
}

for (threshold in 10^-(4:14)) {
  last <- run(threshold)
  z <- predict(last$fit, x)
  gaps <- (colSums(pmax(z, 0) + log1p(exp(-abs(z))) - y * z) + strengths * colSums(abs(last$fit$beta))) / optima - 1
  if (min(gaps) < -set$gap / 10) stop(sprintf("a fit is %.1e below what was taken for the optimum", -min(gaps)))
  reached <- max(gaps) <= set$gap
  if (reached || last$seconds > set$patience) break
}
for (i in seq_len(if (reached && last$seconds < 5) set$repeats else 0)) last$seconds <- min(last$seconds, run(threshold)$seconds)

cat(sprintf(
  '{"Name": "glmnet", "Version": "glmnet %s", "Seconds": %g, "Unfinished": %s, "Note": "threshold %g, worst gap %.1e"}\n',
  packageVersion("glmnet"), last$seconds, tolower(!reached), threshold, max(gaps)
))
