#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/strand.hpp>

#include "core/runtime.h"

namespace tidings {

class AsioStrand final : public Strand {
 public:
  using Executor = boost::asio::strand<boost::asio::io_context::executor_type>;

  explicit AsioStrand(boost::asio::io_context& io) : executor_(io.get_executor()) {}

  const Executor& executor() const { return executor_; }

  void Post(Task task) override;
  std::unique_ptr<Timer> MakeTimer(Task task) override;

 private:
  Executor executor_;
};

// Real clocks, and strands on the threads that run `io`.
class AsioRuntime final : public Runtime {
 public:
  explicit AsioRuntime(boost::asio::io_context& io) : io_(io) {}

  boost::asio::io_context& io() const { return io_; }

  std::shared_ptr<Strand> MakeStrand() override { return std::make_shared<AsioStrand>(io_); }
  Now now() const override;
  std::uint64_t RandomBits() override;

 private:
  boost::asio::io_context& io_;
};

}  // namespace tidings
