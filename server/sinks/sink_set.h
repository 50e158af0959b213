#pragma once

#include <functional>
#include <list>
#include <map>
#include <memory>
#include <string>

#include "core/runtime.h"
#include "server/broker/catalog.h"
#include "server/broker/tenancy.h"

namespace tidings {

class Broker;

// Takes a subscription's messages somewhere, under one version of its configuration.
class Sink {
 public:
  virtual ~Sink() = default;  // Requires that it has retired.

  // Takes no more messages. Posts `retired` once those in hand are settled.
  virtual void Retire(Task retired) = 0;
};

// Keeps a sink running for each subscription on this broker that needs one. Use it only on its
// strand.
class SinkSet {
 public:
  // Gives null if the subscription needs no sink of this set.
  using Factory = std::function<std::unique_ptr<Sink>(const RecordPtr& subscription)>;

  SinkSet(Broker& broker, std::shared_ptr<Strand> strand, Factory make_sink)
      : broker_(broker), strand_(std::move(strand)), make_sink_(std::move(make_sink)) {}

  // Requires a broker that has started.
  void Start();

  // Calls `done` once every sink has retired.
  void Stop(Task done);

 private:
  struct Entry {
    RecordPtr subscription;
    TenancyPtr tenancy;
    std::unique_ptr<Sink> sink;
  };
  using Entries = std::list<Entry>;
  using EntriesByName = std::map<std::string, Entries::iterator>;

  void Review(const std::string& name);
  void Retire(EntriesByName::iterator current);
  void FinishStopping();

  Broker& broker_;
  const std::shared_ptr<Strand> strand_;
  const Factory make_sink_;
  Entries all_;  // With those that are retiring.
  EntriesByName current_;
  bool stopping_ = false;
  Task stopped_;
};

}  // namespace tidings
