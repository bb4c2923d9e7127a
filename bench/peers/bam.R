# Times mgcv's bam on discretised columns, with a cubic spline of 20 basis functions for each.
source("bench/peers/input.R")

d <- data.frame(x, y)
invisible(loadNamespace("mgcv"))
curves <- reformulate(sprintf("s(%s, bs = 'cr', k = 20)", setdiff(names(d), "y")), "y")
seconds <- Inf
for (i in 0:min(1, set$repeats)) seconds <- min(seconds, system.time(fit <- mgcv::bam(curves, binomial, d, discrete = TRUE, nthreads = parallel::detectCores()))[["elapsed"]])

cat(sprintf('{"Name": "bam, discrete", "Version": "mgcv %s", "Seconds": %g, "Values": [%.10f]}\n', packageVersion("mgcv"), seconds, deviance(fit) / 2 / length(y)))
