#include "server/api/unary.h"

#include "core/wire.h"

namespace tidings {
namespace {

class UnaryHandler final : public rpc::CallHandler {
 public:
  UnaryHandler(const UnaryMethod& method, std::shared_ptr<rpc::Call> call)
      : method_(method), call_(std::move(call)) {}

  void OnRequest(rpc::Request request) override {
    auto respond = [call = call_, memory = std::move(request.memory)](
                       absl::StatusOr<ResponseEncoder> encode) mutable {
      if (encode.ok()) {
        absl::Cord response = (*encode)();
        // A brief answer, such as a confirmation, is not worth cutting its client off for.
        constexpr std::size_t kBriefBytes = 256;
        memory.Resize(response.size() > kBriefBytes ? response.size() : 0);
        call->Send(std::move(response), {std::move(memory)});
      }
      call->Finish(encode.status());
    };
    method_(request.bytes, OnStrand(call_->strand(), std::move(respond)));
  }

 private:
  const UnaryMethod& method_;
  const std::shared_ptr<rpc::Call> call_;
};

}  // namespace

ResponseEncoder AlreadyEncoded(absl::Cord response) {
  return [response = std::move(response)] { return response; };
}

rpc::HandlerFactory ServeUnary(UnaryMethod method) {
  return [method = std::move(method)](std::shared_ptr<rpc::Call> call) {
    return std::make_shared<UnaryHandler>(method, std::move(call));
  };
}

ScannedName ScanName(std::string_view request) {
  std::string_view name;
  wire::Reader reader(request);
  for (wire::Field field; reader.Next(field);) {
    if (field.IsBytes(1)) name = field.bytes;
  }
  return {name, reader.malformed()};
}

absl::Status ParseRequest(const Bytes& bytes, google::protobuf::Message& request) {
  if (request.ParseFromArray(bytes.view().data(), static_cast<int>(bytes.size())))
    return absl::OkStatus();
  return InvalidArgument("the request is not a well-formed {}, with its text in UTF-8",
                         request.GetDescriptor()->name());
}

absl::Cord EncodeResponse(const google::protobuf::Message& response) {
  return absl::Cord(response.SerializeAsString());
}

}  // namespace tidings
