tidings_library(resource PUBLIC tidings_core tidings_proto PRIVATE tidings_filter tidings_net PkgConfig::re2)
