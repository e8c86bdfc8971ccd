# Fits lme4's model to each run in a CSV file, and prints the test of the first system against the second.
# benchmarks/inference.py writes the file. Rscript benchmarks/lme4.R RUNS.csv KIND
suppressMessages(library(lmerTest))
arguments <- commandArgs(trailingOnly = TRUE)
runs <- read.csv(arguments[1])

test <- function(run) {
  conditions <- length(unique(run$condition)) > 1
  if (arguments[2] == "duels") {
    # Each row is a trial. A system's column is 1 if it stood first, -1 if second, and else 0.
    fixed <- "I(score - 0.5) ~ 0 + x0 + x2"
    random <- c("(0 + x0 + x1 + x2 || subject)", "(0 + x0 + x1 + x2 || item)")
  } else if (arguments[2] == "meetings") {
    # Each row is a ranking that holds both systems.
    fixed <- paste("I(score - 0.5) ~ 1", if (conditions) "+ C(factor(condition), contr.sum)")
    random <- c("(1 | subject)", "(1 | item)")
  } else {
    fixed <- paste("score ~ relevel(factor(system), '1')", if (conditions) "+ factor(condition)")
    random <- c("(1 | subject)", "(1 | item)", "(1 | subject:system)", "(1 | item:system)")
  }
  model <- suppressMessages(suppressWarnings(lmer(as.formula(paste(c(fixed, random), collapse = " + ")), run)))
  row <- if (arguments[2] == "scores") 2 else 1
  found <- suppressWarnings(contest1D(model, as.numeric(seq_along(fixef(model)) == row)))
  unlist(found[c("Estimate", "Std. Error", "df", "Pr(>|t|)")])
}

for (run in split(runs, runs$run)) {
  cat(tryCatch(test(run), error = function(failure) rep("nan", 4)), "\n")
}
