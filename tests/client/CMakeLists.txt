# The fixture that starts a daemon, which the tests of the command share.
add_library(tidings_test_daemon STATIC support/daemon.cc)
target_link_libraries(tidings_test_daemon PUBLIC tidings_options Tidings::client Catch2::Catch2)
