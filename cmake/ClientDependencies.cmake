# The libraries that the client library is built on. The installed package reads this file too.

find_package(Threads REQUIRED)
find_package(absl REQUIRED)

# From version 22, only Protobuf's own package knows what it needs of Abseil. Debian 12 has none.
if(NOT TARGET protobuf::libprotobuf)
  find_package(Protobuf CONFIG QUIET)
endif()
if(NOT TARGET protobuf::libprotobuf)
  find_package(Protobuf MODULE REQUIRED)
endif()

# Debian's CMake package for gRPC fails without the code generators, which Tidings does not use.
find_package(PkgConfig REQUIRED)
pkg_check_modules(tidings_grpc REQUIRED IMPORTED_TARGET grpc++)
