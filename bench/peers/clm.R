# Times ordinal's clm at its defaults, which include the Hessian for standard errors.
source("bench/peers/input.R")

grade <- ordered(y)
seconds <- Inf
for (i in 0:set$repeats) seconds <- min(seconds, system.time(fit <- ordinal::clm(grade ~ x))[["elapsed"]])

cat(sprintf('{"Name": "clm", "Version": "ordinal %s", "Seconds": %g, "Values": [%.10f]}\n', packageVersion("ordinal"), seconds, logLik(fit)))
