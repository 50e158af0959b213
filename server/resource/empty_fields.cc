#include "server/resource/empty_fields.h"

namespace tidings {

void ClearEmptyFields(google::protobuf::Message& config, std::initializer_list<int> numbers) {
  const auto* reflection = config.GetReflection();
  for (const int number : numbers) {
    const auto* field = config.GetDescriptor()->FindFieldByNumber(number);
    if (reflection->GetMessage(config, field).ByteSizeLong() == 0) {
      reflection->ClearField(&config, field);
    }
  }
}

}  // namespace tidings
