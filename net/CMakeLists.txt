find_package(CURL 7.87 REQUIRED)
find_package(OpenSSL 3 REQUIRED)

tidings_library(net PUBLIC tidings_core PRIVATE CURL::libcurl OpenSSL::SSL)
