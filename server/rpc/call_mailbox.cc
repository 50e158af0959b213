#include "server/rpc/call_mailbox.h"

namespace tidings::rpc {

void CallMailbox::Put(Request response) {
  std::unique_lock lock(mutex_);
  mail_.responses.push_back(std::move(response));
  Announce(std::move(lock));
}

void CallMailbox::Put(Ending ending) {
  std::unique_lock lock(mutex_);
  mail_.ending = std::move(ending);
  Announce(std::move(lock));
}

void CallMailbox::Announce(std::unique_lock<std::mutex> lock) {
  if (std::exchange(announced_, true)) return;
  lock.unlock();
  strand_->Post([self = shared_from_this()] { self->Deliver(); });
}

void CallMailbox::Deliver() {
  std::unique_lock lock(mutex_);
  Mail mail = std::exchange(mail_, {});
  announced_ = false;
  lock.unlock();
  for (Request& response : mail.responses) {
    if (!is_listening()) return;
    ++responses_heard_;
    listener_->OnResponse(std::move(response));
  }
  if (is_listening() && mail.ending)
    std::exchange(listener_, nullptr)->OnFinish(mail.ending->status, mail.ending->may_have_arrived);
}

}  // namespace tidings::rpc
