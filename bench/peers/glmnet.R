# Times glmnet's L1 path at the loosest threshold that brings every fit within the gap of its optimum.
suppressMessages(library(glmnet))
source("bench/peers/input.R")

strengths <- numbers(3)
optima <- numbers(4)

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
