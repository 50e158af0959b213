tidings_library(auth PUBLIC tidings_storage PRIVATE Boost::json OpenSSL::Crypto spdlog::spdlog)
