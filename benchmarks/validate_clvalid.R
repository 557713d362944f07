# Time clValid on the table in the CSV file given, and print its processor seconds.
suppressPackageStartupMessages({
  library(clValid)
  library(kohonen)
})

points <- as.matrix(read.csv(commandArgs(trailingOnly = TRUE)[1]))
rownames(points) <- seq_len(nrow(points))
set.seed(0)
timing <- system.time(
  clValid(
    points,
    nClust = 3:8,
    clMethods = c("kmeans", "pam", "som", "sota", "agnes"),
    validation = c("internal", "stability"),
    maxitems = nrow(points)
  )
)
cat(timing[["user.self"]] + timing[["sys.self"]], "\n")
