#include "core/utf8.h"

#include <google/protobuf/stubs/common.h>

namespace tidings {

// The check that Protobuf's parser makes of a string field.
bool IsUtf8(std::string_view text) {
  return google::protobuf::internal::IsStructurallyValidUTF8(text.data(),
                                                             static_cast<int>(text.size()));
}

}  // namespace tidings
