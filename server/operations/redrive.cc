#include <map>

#include "server/operations/log_walk.h"
#include "server/operations/on_topic.h"
#include "server/topic/dead_letter_format.h"

namespace tidings {
namespace {

// Appends dead letters to their own topic again, addressed to one subscription, and drops them from
// the dead-letter subscription only once that is confirmed. So a crash can duplicate one, but
// cannot lose it.
class Redriver : public std::enable_shared_from_this<Redriver> {
 public:
  Redriver(Broker& broker, Topic& topic, const CatalogRecord& holder,
           const v1::RedriveRequest& request, Rights rights)
      : broker_(broker),
        rights_(std::move(rights)),
        topic_(topic),
        holder_(holder.subscription_id()),
        dead_letter_topic_(holder.resource.subscription().topic()),
        only_source_(request.source()),
        is_dry_run_(request.dry_run()) {}

  const std::shared_ptr<v1::RedriveResponse>& response() const { return response_; }

  void Visit(const Window& window, Proceed proceed) {
    for (const SelectedRun& run : window.runs) {
      for (Sequence sequence = run.range.begin; sequence < run.range.end; ++sequence)
        Sort(run.batch, sequence);
    }
    SendNext(std::move(proceed));
  }

 private:
  // The messages of one window that go back to one subscription.
  struct Parcel {
    RecordPtr source;
    PublicationBuilder messages;
    std::vector<Sequence> sequences;
    std::string key;
  };

  // Any publisher can forge a dead letter, so it goes only where a real one could have come from.
  absl::StatusOr<RecordPtr> FindSource(const std::string& name, MessageId letter) const {
    if (name.empty()) return FailedPrecondition("it is no dead letter");
    TIDINGS_RETURN_IF_ERROR(rights_.RequireOnTopicOf(Permission::kTopicsPublish, name));
    TIDINGS_ASSIGN_OR_RETURN(RecordPtr source, broker_.FindSubscription(name));
    if (source->resource.subscription().dead_letter_policy().dead_letter_topic() !=
        dead_letter_topic_) {
      return FailedPrecondition("the dead-letter topic of {} is not {}", Quoted(name),
                                Quoted(dead_letter_topic_));
    }
    // A subscription and the messages of its dead-letter topic take their ids from one rising
    // series.
    if (source->resource.id() > letter)
      return FailedPrecondition("{} is a newer subscription than the one that gave it up",
                                Quoted(name));
    return source;
  }

  void Sort(const Batch& batch, Sequence sequence) {
    pubsub::PubsubMessage message = ParseStoredMessage(batch, sequence);
    const std::string name = UnwrapDeadLetter(message);
    if (!only_source_.empty() && name != only_source_) return;
    const MessageId id = batch.index->MessageIdOf(sequence);
    const absl::StatusOr<RecordPtr> source = FindSource(name, id);
    if (!source.ok()) {
      if (response_->skipped_messages() == 0) {
        response_->set_first_skip_reason(
            fmt::format("message {}: {}", id, MessageOf(source.status())));
      }
      return response_->set_skipped_messages(response_->skipped_messages() + 1);
    }
    if (is_dry_run_) return response_->set_messages(response_->messages() + 1);
    Parcel& parcel = parcels_[(*source)->subscription_id()];
    if (!parcel.source) parcel.key = topic_.context().custody.KeyForCopies();
    parcel.source = *source;
    parcel.messages.Add(message);
    parcel.sequences.push_back(sequence);
  }

  void SendNext(Proceed proceed) {
    if (parcels_.empty()) return proceed(true);
    Parcel parcel = std::move(parcels_.extract(parcels_.begin()).mapped());
    Publication publication = parcel.messages.Take();
    publication.addressee = parcel.source->subscription_id();
    publication.inherited_key = parcel.key;
    auto conclude =
        [self = shared_from_this(), sequences = std::move(parcel.sequences),
         proceed = std::move(proceed)](const absl::StatusOr<std::vector<MessageId>>& ids) mutable {
          const absl::Status status = ids.ok() ? self->DropReturned(sequences) : ids.status();
          status.ok() ? self->SendNext(std::move(proceed)) : proceed(status);
        };
    TopicContext& context = topic_.context();
    PublishReply reply = OnStrand(context.strand, context.lifetime.Guard(std::move(conclude)));
    broker_.Append(parcel.source->partition(), std::move(publication), std::move(reply));
  }

  absl::Status DropReturned(std::span<const Sequence> sequences) {
    TIDINGS_ASSIGN_OR_RETURN(Subscription * holder, topic_.members().FindAttached(holder_));
    for (const Sequence sequence : sequences) holder->Drop({sequence, sequence + 1});
    response_->set_messages(response_->messages() + std::ssize(sequences));
    return absl::OkStatus();
  }

  Broker& broker_;
  const Rights rights_;
  Topic& topic_;
  const SubscriptionId holder_;
  const std::string dead_letter_topic_;
  const std::string only_source_;
  const bool is_dry_run_;
  std::map<SubscriptionId, Parcel> parcels_;
  const std::shared_ptr<v1::RedriveResponse> response_ = std::make_shared<v1::RedriveResponse>();
};

}  // namespace

void Redrive(Broker& broker, const v1::RedriveRequest& request,
             Respond<v1::RedriveResponse> respond, const Rights& rights) {
  absl::StatusOr<Chooser> chooser = Chooser::From(request.choice());
  if (!chooser.ok()) return respond(chooser.status());
  if (!request.source().empty()) {
    const absl::StatusOr<RecordPtr> source =
        broker.catalog().Get(ResourceKind::kSubscription, request.source(), "source");
    if (!source.ok()) return respond(source.status());
  }
  const absl::StatusOr<RecordPtr> holder = broker.FindSubscription(request.subscription());
  auto start = [&broker, holder, request, rights, chooser = *std::move(chooser)](
                   Topic& topic, Subscription& subscription, Respond<v1::RedriveResponse> reply) {
    const auto redriver = std::make_shared<Redriver>(broker, topic, **holder, request, rights);
    WalkBacklog(topic, subscription, Sequence{}, chooser, Detail::kPayload,
                std::bind_front(&Redriver::Visit, redriver),
                RespondWhenDurable(topic, redriver->response(), std::move(reply)));
  };
  OnSubscription(broker, holder, std::move(respond), std::move(start));
}

}  // namespace tidings
