#include <cstdlib>

#include "tests/client/support/scene.h"

namespace tidings {
namespace {

std::string OutputOfExample(const std::string& name) {
  const TestDaemon daemon;
  const TemporaryDirectory directory;
  const std::string output = directory.path() / "output";
  const std::string command = "TIDINGS_ENDPOINT=" + daemon.endpoint() +
                              " timeout 60 '" TIDINGS_EXAMPLES "/" + name + "' > '" + output + "'";
  CHECK(std::system(command.c_str()) == 0);
  return ReadFile(output);
}

TEST_CASE("The examples run") {
  CHECK(OutputOfExample("quickstart") == "2 x tea\n");
  CHECK(OutputOfExample("ledger") == "ada: 250500\nbob: 250000\n");
  CHECK(OutputOfExample("own_test") == "passed\n");
}

}  // namespace
}  // namespace tidings
