tidings_library(api PUBLIC tidings_broker tidings_rest tidings_rpc)
