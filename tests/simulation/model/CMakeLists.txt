tidings_library(model PUBLIC fmt::fmt)
