// A message as a line of JSON, in the API's form. What is written can be read back unchanged.
#pragma once

#include <absl/status/status.h>
#include <tidings/backlog.h>
#include <tidings/message.h>

#include <memory>
#include <string>
#include <string_view>

#include "client/cli/times.h"

namespace tidings::cli {

class MessageJsonWriter {
 public:
  // These append a line to `out`.
  void Append(const ReceivedMessage& message, std::string& out);
  void Append(const PeekedMessage& peeked, std::string& out);

 private:
  // Leaves the object open.
  void AppendFields(std::string_view data, const Attributes& attributes,
                    std::string_view ordering_key, std::string_view id, Time publish_time,
                    std::string& out);

  std::string base64_;
  // Messages that were published together share their time.
  Time last_time_;
  std::string last_time_text_;
};

class MessageJsonReader {
 public:
  MessageJsonReader();
  ~MessageJsonReader();

  // Sets the fields of `message` that the line has, and adds to its attributes. Besides "data" in
  // base64, a line may have "text". An error's text continues "line N ".
  absl::Status Read(std::string_view line, Message& message);

 private:
  struct Parser;
  std::unique_ptr<Parser> parser_;
};

}  // namespace tidings::cli
