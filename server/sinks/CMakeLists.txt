tidings_library(sinks
  PUBLIC tidings_auth tidings_broker tidings_net
  PRIVATE Boost::json spdlog::spdlog)
