tidings_library(api PUBLIC tidings_broker tidings_rpc)
