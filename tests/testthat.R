library(testthat)
library(mmdquant)

test_check("mmdquant")
