# Large tables that are not a tidy normal cloud, beside twinning. E is exact.
source("common.R")
loadNamespace("twinning") # so that the first case does not time it

hard_table <- function(kind, rows, columns) {
  x <- normal_table(rows, columns)
  scale(switch(kind,
    normal = x,
    "heavy tails" = x / sqrt(stats::rchisq(rows, df = 2)),
    "tight clusters" = x / 100 + x[sample(50, rows, replace = TRUE, prob = 1 / (1:50)), ],
    sorted = x[order(x[, 1]), ],
    "90% duplicates" = x[sample(rows / 10, rows, replace = TRUE), ]
  ))
}

cases <- rbind(
  expand.grid(
    kind = c("heavy tails", "tight clusters", "sorted", "90% duplicates"), rows = 1e5,
    columns = c(2, 8), n = c(1000, 20000), stringsAsFactors = FALSE
  ),
  data.frame(kind = "normal", rows = 50000, columns = 100, n = c(500, 10000))
)

save_table(name = "hard-data", for_each_case(cases, function(kind, rows, columns, n) {
  x <- hard_table(kind, rows, columns)
  pickers <- list(default = own_picker(), twinning = twinning_picker)
  score_pickers(pickers, x, n, energy_against(x), seeds = 1)
}))
