#include <cstdlib>

#include "tests/client/support/scene.h"

namespace tidings {
namespace {

// Making a client sends nothing.
TEST_CASE("Options come from the caller, then the environment, then the defaults") {
  const char* variables[] = {"TIDINGS_ENDPOINT", "TIDINGS_PROJECT", "PUBSUB_EMULATOR_HOST",
                             "PUBSUB_PROJECT_ID"};
  const auto clear = [&] {
    for (const char* variable : variables) ::unsetenv(variable);
  };
  const auto resolved = [](const ClientOptions& given) {
    const Client client(given);
    return client.options().endpoint + " " + client.options().project;
  };
  clear();
  CHECK(resolved({}) == "127.0.0.1:8085 default");
  ::setenv("PUBSUB_EMULATOR_HOST", "127.0.0.1:1", 1);
  ::setenv("PUBSUB_PROJECT_ID", "googles", 1);
  CHECK(resolved({}) == "127.0.0.1:1 googles");
  ::setenv("TIDINGS_ENDPOINT", "127.0.0.1:2", 1);
  ::setenv("TIDINGS_PROJECT", "ours", 1);
  CHECK(resolved({}) == "127.0.0.1:2 ours");
  CHECK(resolved({.endpoint = "127.0.0.1:3", .project = "given"}) == "127.0.0.1:3 given");
  clear();
}

TEST_CASE("A full name reaches into another project", "[common]") {
  const Scene scene(Scene::Server::kAny);
  const Client elsewhere({.endpoint = scene.client.options().endpoint, .project = "elsewhere"});
  const Message message{.data = "x"};
  CHECK(absl::IsNotFound(elsewhere.MakePublisher(scene.topic).Publish(message).get().status()));
  REQUIRE_OK(elsewhere.MakePublisher("projects/test/topics/" + scene.topic)
                 .Publish(message)
                 .get()
                 .status());
}

}  // namespace
}  // namespace tidings
