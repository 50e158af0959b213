tidings_library(net PUBLIC tidings_core PRIVATE CURL::libcurl OpenSSL::SSL)
