# Times lme4's lmer by REML, without the derivatives that only its own checks need.
source("bench/peers/input.R")

d <- data.frame(y, flag = x[, 1], student = factor(x[, 2]), lecturer = factor(x[, 3]), department = factor(x[, 4]))
invisible(loadNamespace("lme4"))
crossed <- y ~ flag + (1 | student) + (1 | lecturer) + (1 | department)
seconds <- Inf
for (i in 0:min(1, set$repeats)) seconds <- min(seconds, system.time(fit <- lme4::lmer(crossed, d, control = lme4::lmerControl(calc.derivs = FALSE)))[["elapsed"]])

deviations <- sqrt(unlist(lme4::VarCorr(fit)))[c("student", "lecturer", "department")]
cat(sprintf('{"Name": "lmer", "Version": "lme4 %s", "Seconds": %g, "Values": [%s]}\n', packageVersion("lme4"), seconds, toString(deviations)))
