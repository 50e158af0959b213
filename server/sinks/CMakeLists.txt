find_package(Boost 1.81 REQUIRED COMPONENTS json)

tidings_library(sinks
  PUBLIC tidings_auth tidings_broker tidings_net
  PRIVATE Boost::json spdlog::spdlog)
