#include "client/src/outbox.h"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <charconv>
#include <iterator>
#include <map>
#include <numeric>
#include <utility>

#include "client/src/protocol.h"
#include "core/abseil.h"

namespace tidings::inline client_v1 {
namespace {

struct Blame {
  std::size_t member;
  absl::Status status;
};

// Tidings names the message that it refuses as "messages[N]". The index means nothing to the
// caller, who made no request, so it is taken out of the text.
std::optional<Blame> FindBlame(const absl::Status& status, std::size_t members) {
  constexpr std::string_view kPrefix = "messages[";
  const std::string_view text = MessageOf(status);
  const std::size_t start = text.find(kPrefix);
  if (!absl::IsInvalidArgument(status) || start == std::string_view::npos) return std::nullopt;
  std::size_t member = 0;
  const char* text_end = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data() + start + kPrefix.size(), text_end, member);
  const std::string_view rest(end, text_end);
  if (error != std::errc() || !rest.starts_with(']') || member >= members) return std::nullopt;
  return Blame{member, absl::InvalidArgumentError(absl::StrCat(
                           ToAbsl(text.substr(0, start)), "the message", ToAbsl(rest.substr(1))))};
}

}  // namespace

RequestBytes Parcel::Encode(std::string_view topic) const {
  RequestBytes request{.shared = batch->Encode(members)};
  wire::AppendBytesField(request.head, protocol::Publish::kTopic, topic);
  return request;
}

bool Outbox::Refill(Appetite appetite) {
  if (!waiting_.empty()) return true;
  std::shared_ptr<PublishBatch> batch = intake_.Take(appetite);
  if (batch) Admit(std::move(batch));
  return !waiting_.empty();
}

void Outbox::Admit(std::shared_ptr<PublishBatch> batch) {
  Parcel& parcel = waiting_.emplace_back(Parcel{batch, std::vector<std::uint32_t>(batch->size())});
  std::iota(parcel.members.begin(), parcel.members.end(), 0);
  incomplete_.push_back(std::move(batch));
}

void Outbox::PutBack(const Parcel& whole, std::size_t begin, std::size_t end) {
  if (begin == end) return;
  waiting_.push_front({whole.batch, {whole.members.begin() + begin, whole.members.begin() + end}});
}

void Outbox::Refuse(Parcel parcel, const absl::Status& status, bool may_bisect) {
  const std::size_t size = parcel.members.size();
  if (const std::optional<Blame> blame = FindBlame(status, size)) {
    PutBack(parcel, blame->member + 1, size);
    PutBack(parcel, 0, blame->member);
    parcel.members = {parcel.members[blame->member]};
    Fail({&parcel, 1}, blame->status);
  } else if (may_bisect && size > 1 && absl::IsInvalidArgument(status)) {
    PutBack(parcel, size / 2, size);
    PutBack(parcel, 0, size / 2);
  } else {
    Fail({&parcel, 1}, status);
  }
}

void Outbox::Fail(std::span<const Parcel> parcels, const absl::Status& status) {
  // The position from which each key is cut off. With stop_at_first_failure all count as one key.
  std::map<std::string_view, std::uint64_t> cuts;
  const auto key_of = [this](const Parcel& parcel, std::uint32_t index) {
    return stop_at_first_failure_ ? "every key" : parcel.batch->KeyOf(index);
  };
  std::vector<std::string_view> keys;
  PublishFailure first{.position = UINT64_MAX, .status = status};
  for (const Parcel& parcel : parcels) {
    first.maybe_stored |= parcel.maybe_stored;
    for (const std::uint32_t index : parcel.members) {
      parcel.batch->Resolve(index, status);
      const std::uint64_t position = parcel.batch->PositionOf(index);
      first.position = std::min(first.position, position);
      const std::string_view key = key_of(parcel, index);
      if (!key.empty() && cuts.emplace(key, position).second) keys.push_back(key);
    }
  }
  for (std::shared_ptr<PublishBatch>& batch : intake_.Interrupt(first, keys)) {
    Admit(std::move(batch));
  }
  if (cuts.empty()) return;

  const absl::Status follower_status = intake_.FollowerStatus(status);
  for (Parcel& parcel : waiting_) {
    std::erase_if(parcel.members, [&](std::uint32_t index) {
      const auto cut = cuts.find(key_of(parcel, index));
      const bool follows = cut != cuts.end() && parcel.batch->PositionOf(index) > cut->second;
      if (follows) parcel.batch->Resolve(index, follower_status);
      return follows;
    });
  }
  std::erase_if(waiting_, [](const Parcel& parcel) { return parcel.members.empty(); });
}

void Outbox::GiveUp(std::vector<Parcel> parcels, const absl::Status& status) {
  while (std::shared_ptr<PublishBatch> batch = intake_.Take(Appetite::kAnything)) {
    Admit(std::move(batch));
  }
  std::ranges::move(waiting_, std::back_inserter(parcels));
  waiting_.clear();
  Fail(parcels, status);
}

void Outbox::CompleteResolved() {
  for (; !incomplete_.empty() && incomplete_.front()->resolved(); incomplete_.pop_front()) {
    intake_.Complete(*incomplete_.front());
  }
}

}  // namespace tidings::inline client_v1
