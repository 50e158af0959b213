#include "server/api/refused_publish.h"

#include "server/api/unary.h"

namespace tidings {

absl::Status CountRefusedPublish(const Broker& broker, std::string_view request,
                                 absl::Status refusal) {
  if (const auto topic = broker.FindTopic(ScanName(request).name); topic.ok())
    (*topic)->meters->calls.Add({refusal.code()});
  return refusal;
}

}  // namespace tidings
