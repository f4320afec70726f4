# depmixS4's fits of the response times, with their standard errors.
# Arguments: speed.csv, and a model's number. Prints the log-likelihood and the best seconds.
suppressMessages(library(depmixS4))
arguments <- commandArgs(trailingOnly = TRUE)
trials <- read.csv(arguments[1], stringsAsFactors = TRUE)
trials$z <- as.vector(scale(trials$Pacc))
lengths <- as.vector(table(trials$series))
build <- list(
  function() depmix(rt ~ 1, trials, 2, ntimes = lengths),
  function() depmix(list(rt ~ 1, corr ~ 1), trials, 2, ntimes = lengths,
                    family = list(gaussian(), multinomial("identity"))),
  function() depmix(rt ~ 1, trials, 2, transition = ~z, ntimes = lengths)
)[[as.integer(arguments[2])]]

result <- NULL
seconds <- replicate(5, {
  set.seed(1)
  began <- Sys.time()
  capture.output(result <<- fit(build(), verbose = FALSE))
  between <- Sys.time()
  standardError(result)
  as.numeric(c(between - began, Sys.time() - began), units = "secs")
})
cat(sprintf("%.6f", c(logLik(result), apply(seconds, 1, min))), "\n")
