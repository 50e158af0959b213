#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "tests/bench/drivers/load/options.h"
#include "tests/bench/drivers/load/payloads.h"

namespace tidings::bench::pubsub {

struct RecordFormat {
  bool avro;
  bool json;
};

// Takes the value of --records, and fails the run on a mistake.
RecordFormat ParseRecordFormat(std::string_view name);

std::string RecordSchema(RecordFormat format);

// Makes and checks a message's data. That is the run's payload as it is or, with a format, a record
// of 20 fields: the payload in base64, then strings, numbers and booleans that vary. Immutable.
class Records {
 public:
  Records(const Options& options, std::string_view format_name);

  std::size_t SizeWith(std::size_t payload_bytes) const {
    return endings_.empty() ? payload_bytes : size_;
  }

  // Writes the data at `out` and returns its end.
  char* Write(const Payloads& payloads, const PayloadHeader& header, char* out) const;

  // Fails the run if the rest of the data is damaged. The result may point into `buffer`.
  std::string_view PayloadOf(std::string_view data, std::string& buffer) const;

 private:
  const std::size_t payload_bytes_;
  std::size_t size_;
  std::string opening_;               // Up to the payload.
  std::vector<std::string> endings_;  // After it. All are of one size, and they take turns.
};

}  // namespace tidings::bench::pubsub
