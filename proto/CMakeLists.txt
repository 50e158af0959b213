# Message classes for every .proto file below this folder. There are no gRPC stubs: the server
# finds its methods in the descriptors.

file(GLOB_RECURSE protos CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.proto)
if(NOT TIDINGS_BUILD_SERVER)
  list(FILTER protos EXCLUDE REGEX "^grpc/|/(stored|destinations|peer)\\.proto$")
endif()
foreach(proto IN LISTS protos)
  cmake_path(REMOVE_EXTENSION proto OUTPUT_VARIABLE stem)
  add_custom_command(
    OUTPUT ${stem}.pb.cc ${stem}.pb.h
    COMMAND protobuf::protoc --proto_path=${CMAKE_CURRENT_SOURCE_DIR}
            --cpp_out=${CMAKE_CURRENT_BINARY_DIR} ${proto}
    DEPENDS ${proto}
    VERBATIM)
  list(APPEND generated ${CMAKE_CURRENT_BINARY_DIR}/${stem}.pb.cc)
endforeach()

add_library(tidings_proto STATIC ${generated})
set_target_properties(tidings_proto PROPERTIES UNITY_BUILD OFF)  # Its files define the same names.
target_include_directories(tidings_proto SYSTEM PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}>)
target_link_libraries(tidings_proto PUBLIC protobuf::libprotobuf)

# Generated code is slow to compile and is off the hot path, which reads the wire format itself.
if(PROJECT_IS_TOP_LEVEL)
  target_compile_options(tidings_proto PRIVATE -O1 -g0 -fno-sanitize=all)
endif()
if(TIDINGS_SANITIZERS MATCHES thread)
  target_compile_options(protobuf::libprotobuf
    INTERFACE "SHELL:-include ${CMAKE_CURRENT_SOURCE_DIR}/thread_sanitizer.h")
endif()
