#pragma once

#include <google/protobuf/io/tokenizer.h>

#include <string_view>

namespace tidings {

// libprotobuf trusts the files that it parses, and some small ones would cost it the whole stack or
// hours. This reads only the tokens, and reports the first place that goes too far.
void CheckProtoComplexity(std::string_view definition,
                          google::protobuf::io::ErrorCollector& errors);

}  // namespace tidings
