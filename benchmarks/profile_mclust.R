# mclust on labelled tables, for benchmarks/profile_real.py.
# Usage: Rscript profile_mclust.R [--time] TABLE.csv ...
# For each table it prints one line: the path, the seconds that mclustICL took, and then, without
# --time, the adjusted Rand index and the number of groups, by BIC and by ICL.
suppressMessages(library(mclust))
arguments <- commandArgs(trailingOnly = TRUE)
time_only <- "--time" %in% arguments
for (path in setdiff(arguments, "--time")) {
  table <- read.csv(path)
  values <- table[setdiff(names(table), c("run", "truth"))]
  seconds <- system.time(icl <- mclustICL(values, verbose = FALSE))[["elapsed"]]
  if (time_only) {
    cat(path, seconds, "\n", sep = "\t")
    next
  }
  best <- which(icl == max(icl, na.rm = TRUE), arr.ind = TRUE)[1, ]
  fits <- list(
    Mclust(values, verbose = FALSE),
    Mclust(values, G = as.integer(rownames(icl)[best[1]]), modelNames = colnames(icl)[best[2]],
           verbose = FALSE)
  )
  scores <- sapply(fits, function(fit) c(adjustedRandIndex(fit$classification, table$truth), fit$G))
  cat(path, seconds, scores, sep = "\t")
  cat("\n")
}
