#include "server/maintenance/rescue.h"

#include <absl/cleanup/cleanup.h>

#include <cstdlib>

#include "server/keys/vault.h"
#include "server/maintenance/member_rescue.h"
#include "server/resource/durations.h"
#include "server/resource/subscription_config.h"
#include "server/topic/member_keys.h"
#include "storage/topic_keys.h"

namespace tidings {
namespace {

// The catalog's part of one partition.
struct RescuedFamily {
  std::vector<CatalogEntry> entries;
  std::vector<stored::Resource> resources;
};

std::string NameOfTopic(PartitionId partition, const RescuedFamily& family) {
  for (const stored::Resource& resource : family.resources) {
    if (resource.has_topic()) return NameOf(resource);
  }
  return fmt::format("the topic with id {}, deleted or its name lost",
                     static_cast<std::uint64_t>(partition));
}

// Whether messages would be collected for want of a subscription whose record may have been lost.
bool MayLackSubscription(const RescuedFamily& family, std::span<const StateEntry> state) {
  auto strays = ChunksByMember(state);
  for (const stored::Resource& resource : family.resources) strays.erase(resource.id());
  return !strays.empty() ||
         std::ranges::none_of(family.resources, &stored::Resource::has_subscription);
}

absl::Status AddKeeper(RescueContext& context, RescuedFamily& family) {
  const auto partition = static_cast<std::uint64_t>(context.partition);
  pubsub::Subscription config;
  config.set_name(fmt::format("projects/recovered/subscriptions/topic-{}", partition));
  if (std::ranges::count(family.entries, config.name(), &CatalogEntry::key) > 0)
    return absl::OkStatus();
  config.set_topic(context.topic.starts_with("projects/")
                       ? context.topic
                       : fmt::format("projects/recovered/topics/topic-{}", partition));
  *config.mutable_message_retention_duration() = ToProto(std::chrono::days(31));
  stored::Resource& keeper = family.resources.emplace_back();
  keeper.set_partition(partition);
  TIDINGS_ASSIGN_OR_RETURN(*keeper.mutable_subscription(), NewSubscription(config));
  if (context.copy != nullptr) {
    TIDINGS_ASSIGN_OR_RETURN(const std::uint64_t id,
                             context.copy->IdFarAbove(context.findings.highest_id));
    keeper.set_id(id);
  }
  family.entries.push_back({config.name(), keeper.SerializeAsString()});
  context.Report(context.topic, "a subscription may be lost, so a repair adds {}", config.name());
  return absl::OkStatus();
}

// Those of the keys in topic_keys::Loaded() that the rescue of the log and the members leaves out.
void CopyOtherState(RescueContext& context, std::span<const StateEntry> state,
                    const RescuedLog& log) {
  for (const auto& [key, value] : state) {
    const bool is_void_address = key.starts_with(topic_keys::kAddressedPrefix) &&
                                 !log.saved.Contains(Sequence{ReadBigEndian(key.substr(1))});
    if (key == topic_keys::kLogHead || key.starts_with(topic_keys::kMemberPrefix) ||
        key.starts_with(topic_keys::NeededKey("")) || is_void_address)
      continue;
    context.commit.state_changes.push_back({key, value});
  }
}

// Call it before the rescue of the log, which adds any keys that these have lost.
void CopyNeededKeys(RescueContext& context, std::span<const StateEntry> state) {
  for (const StateEntry& entry : state) {
    if (entry.key.starts_with(topic_keys::NeededKey("")) && context.needed_keys.Restore(entry).ok())
      context.commit.state_changes.push_back({entry.key, entry.value});
  }
}

void NoteKeyUses(RescueContext& context, const RescuedFamily& family,
                 std::span<const StateEntry> state) {
  KeyUses& uses = context.findings.keys;
  for (const auto& [key, end] : context.needed_keys.all())
    uses.sealed_with[key].insert(context.topic);
  for (const stored::Resource& resource : family.resources) {
    if (const std::string& name = resource.topic().kms_key_name(); !name.empty())
      uses.named[name].insert(context.topic);
  }
  if (context.partition != Vault::kPartition) return;
  const Vault::Needs needs = Vault::NeedsOf(state);
  uses.last_default = needs.last_default;
  if (needs.for_signing_key)
    uses.sealed_with[*needs.for_signing_key].insert("the key that signs push tokens");
}

absl::Status CopyDedupIds(RescueContext& context) {
  constexpr std::size_t kIdsPerCommit = 100'000;
  absl::Status written;
  context.salvage.ReadState(context.partition, topic_keys::DedupIds(), [&](StateEntry entry) {
    context.commit.state_changes.push_back({std::move(entry.key), std::move(entry.value)});
    if (context.commit.state_changes.size() >= kIdsPerCommit) written.Update(context.Flush());
  });
  return written;
}

absl::Status RescuePartition(RescueContext& context, RescuedFamily family, bool catalog_is_whole) {
  std::vector<StateEntry> state;
  std::optional<stored::LogHead> head;
  context.state_is_whole &=
      context.salvage.ReadState(context.partition, topic_keys::Loaded(), [&](StateEntry entry) {
        if (entry.key == topic_keys::kLogHead && !head.emplace().ParseFromString(entry.value))
          head.reset();
        state.push_back(std::move(entry));
      });
  CopyNeededKeys(context, state);
  RescuedLog log;
  if (!family.resources.empty() || !catalog_is_whole) {
    TIDINGS_ASSIGN_OR_RETURN(log, RescueLog(context, head));
  }
  if (!catalog_is_whole && !log.saved.empty() && MayLackSubscription(family, state))
    TIDINGS_RETURN_IF_ERROR(AddKeeper(context, family));
  CopyOtherState(context, state, log);
  NoteKeyUses(context, family, state);
  // After a loss they would swallow the messages that are published again.
  if (!RescueMembers(context, family.resources, state, log))
    TIDINGS_RETURN_IF_ERROR(CopyDedupIds(context));
  context.commit.catalog_changes = std::move(family.entries);
  return context.Flush();
}

absl::StatusOr<Findings> RescueAll(Salvage& salvage, OfflineStore* copy) {
  Findings findings{.highest_id = salvage.id_ceiling(), .store_identity = salvage.identity()};
  std::vector<CatalogEntry> catalog;
  const bool catalog_is_whole = salvage.ReadCatalog(catalog) && !salvage.may_lack_commits();
  if (!catalog_is_whole) {
    findings.losses.emplace_back(
        "any resource may be missing or out of date, and so may the newest messages of any topic");
  } else if (!salvage.has_commit_mark()) {
    findings.losses.emplace_back(
        "nothing shows whether the last changes, and the newest messages of any topic, are all "
        "there");
  }
  std::map<PartitionId, RescuedFamily> families;
  for (const PartitionId partition : salvage.FindPartitions()) families[partition];
  for (CatalogEntry& entry : catalog) {
    stored::Resource resource;
    if (!resource.ParseFromString(*entry.value)) {
      findings.losses.push_back(fmt::format("{}: its record is malformed", Quoted(entry.key)));
      continue;
    }
    findings.topics += resource.has_topic() ? 1 : 0;
    findings.subscriptions += resource.has_subscription() ? 1 : 0;
    findings.highest_id = std::max(findings.highest_id, resource.id());
    RescuedFamily& family = families[PartitionId{resource.partition()}];
    family.entries.push_back({std::move(entry.key), std::move(entry.value)});
    family.resources.push_back(std::move(resource));
  }
  for (auto& [partition, family] : families) {
    RescueContext context{salvage,
                          copy,
                          findings,
                          partition,
                          NameOfTopic(partition, family),
                          !salvage.may_lack_commits()};
    TIDINGS_RETURN_IF_ERROR(RescuePartition(context, std::move(family), catalog_is_whole));
  }
  findings.faults = salvage.faults();
  return findings;
}

}  // namespace

absl::Status WithSalvage(const DataDirectory& directory,
                         absl::FunctionRef<absl::Status(Salvage&)> use) {
  std::error_code error;
  std::string scratch = std::filesystem::temp_directory_path(error) / "tidings-XXXXXX";
  if (::mkdtemp(scratch.data()) == nullptr)
    return FileError("create", scratch, {errno, std::generic_category()});
  const absl::Cleanup remove_scratch = [&] { std::filesystem::remove_all(scratch, error); };
  TIDINGS_ASSIGN_OR_RETURN(const std::unique_ptr<Salvage> salvage,
                           Salvage::Open(directory, scratch));
  return use(*salvage);
}

absl::StatusOr<Findings> Rescue(const DataDirectory& directory, OfflineStore* copy) {
  Findings findings;
  TIDINGS_RETURN_IF_ERROR(WithSalvage(directory, [&](Salvage& salvage) {
    TIDINGS_ASSIGN_OR_RETURN(findings, RescueAll(salvage, copy));
    return absl::OkStatus();
  }));
  return findings;
}

}  // namespace tidings
