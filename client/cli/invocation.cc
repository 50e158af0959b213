#include "client/cli/invocation.h"

#include <utility>

#include "client/cli/errors.h"
#include "client/cli/terminal.h"

namespace tidings::cli {

Invocation::Invocation(Arguments arguments)
    : Arguments(std::move(arguments)),
      client_({.endpoint = TextOf("endpoint").value_or(""),
               .project = TextOf("project").value_or(""),
               .retry_timeout = Milliseconds{300}}),
      admin_(client_.MakeAdmin()) {}

absl::Status Invocation::CheckBroker() const {
  const std::string& endpoint = client_.options().endpoint;
  if (endpoint.starts_with("http://") || endpoint.starts_with("https://")) {
    return Invalid("the endpoint {} is a URL; use HOST:PORT", endpoint);
  }
  if (admin_.CheckReachable(std::chrono::seconds{5}).ok()) return absl::OkStatus();
  return absl::UnavailableError(
      fmt::format("cannot reach a broker at {}; start tidingsd, or name one with --endpoint or "
                  "TIDINGS_ENDPOINT",
                  endpoint));
}

std::string Invocation::ShortName(const std::string& name) const {
  if (!name.starts_with("projects/" + project() + "/")) return name;
  return name.substr(name.rfind('/') + 1);
}

absl::Status Invocation::Report(std::string_view sentence, const JsonObject& object) const {
  return Print((json() ? object.text() : Printable(sentence)) + "\n");
}

}  // namespace tidings::cli
