#include "storage/rocksdb/tally.h"

#include <rocksdb/merge_operator.h>

#include "core/big_endian.h"

namespace tidings {
namespace {

class Addition final : public rocksdb::AssociativeMergeOperator {
 public:
  const char* Name() const override { return "TidingsAddition"; }

  bool Merge(const rocksdb::Slice& /*key*/, const rocksdb::Slice* before,
             const rocksdb::Slice& addend, std::string* sum,
             rocksdb::Logger* /*logger*/) const override {
    *sum = BigEndian((before == nullptr ? 0 : ReadBigEndian(before->ToStringView())) +
                     ReadBigEndian(addend.ToStringView()));
    return true;
  }
};

}  // namespace

rocksdb::ColumnFamilyOptions WithTally(rocksdb::ColumnFamilyOptions options) {
  options.merge_operator = std::make_shared<Addition>();
  return options;
}

}  // namespace tidings
