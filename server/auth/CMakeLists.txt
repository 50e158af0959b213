find_package(OpenSSL 3 REQUIRED)

tidings_library(auth PUBLIC tidings_storage PRIVATE Boost::json OpenSSL::Crypto spdlog::spdlog)
