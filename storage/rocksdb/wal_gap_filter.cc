#include "storage/rocksdb/wal_gap_filter.h"

#include <rocksdb/write_batch.h>

#include <boost/endian/conversion.hpp>

namespace tidings {
namespace {

class GapFilter final : public rocksdb::WalFilter {
 public:
  const char* Name() const override { return "GapFilter"; }

  WalProcessingOption LogRecordFound(unsigned long long file, const std::string& /*name*/,
                                     const rocksdb::WriteBatch& batch,
                                     rocksdb::WriteBatch* /*changed_batch*/,
                                     bool* /*is_changed*/) override {
    // A batch starts with the sequence number of its first entry.
    const std::uint64_t first =
        boost::endian::load_little_u64(reinterpret_cast<const unsigned char*>(batch.Data().data()));
    if (file == file_ && first != next_) return WalProcessingOption::kIgnoreCurrentRecord;
    file_ = file;
    next_ = first + batch.Count();
    return WalProcessingOption::kContinueProcessing;
  }

 private:
  std::uint64_t file_ = 0;
  std::uint64_t next_ = 0;
};

}  // namespace

std::unique_ptr<rocksdb::WalFilter> EndEachWalAtItsFirstGap() {
  return std::make_unique<GapFilter>();
}

}  // namespace tidings
