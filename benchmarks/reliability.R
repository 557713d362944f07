# lme4's intraclass correlation of each measure in a table of operator, task, trial and measures.
suppressMessages(library(lme4))
runs <- read.csv(commandArgs(TRUE)[1], colClasses = c(operator = "factor", task = "factor"), na.strings = "")
for (measure in setdiff(names(runs), c("operator", "task", "trial"))) {
  fit <- lmer(reformulate(c("task", "trial", "(1 | operator)"), measure), runs)
  variances <- as.data.frame(VarCorr(fit))$vcov
  cat(measure, variances[1] / sum(variances), "\n")
}
