#include "net/s3_client.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <boost/property_tree/ptree.hpp>
#include <boost/property_tree/xml_parser.hpp>
#include <sstream>

namespace tidings::net {
namespace {

using Xml = boost::property_tree::ptree;

// The parser recurses, and a wrong URL may answer with any page. A listed upload has about 24 tags.
constexpr std::ptrdiff_t kMaxXmlTags = 4000;
constexpr const char* kMaxListedUploads = "100";

// Empty unless `text` is XML.
Xml ParseXml(const std::string& text) {
  Xml xml;
  if (std::ranges::count(text, '<') > kMaxXmlTags) return xml;
  std::istringstream stream(text);
  try {
    boost::property_tree::read_xml(stream, xml);
  } catch (const boost::property_tree::xml_parser_error&) {
    xml.clear();
  }
  return xml;
}

// Only the error's code is passed on: its message may name the bucket, the host or the key id.
absl::Status S3ErrorOf(const S3Response& response) {
  constexpr std::size_t kMaxCodeBytes = 64;
  std::string code = ParseXml(response.body).get("Error.Code", "");
  if (code.size() > kMaxCodeBytes || !std::ranges::all_of(code, absl::ascii_isalnum)) code.clear();
  if (code.empty() && response.status / 100 == 2) code = "but not as S3 does";
  const std::string text = fmt::format("the object store answered {}{}{}", response.status,
                                       code.empty() ? "" : " ", code);
  if (response.status == 401 || response.status == 403) return absl::PermissionDeniedError(text);
  return response.status == 404 ? absl::NotFoundError(text) : absl::UnavailableError(text);
}

// Returns the tag of what was stored.
absl::StatusOr<std::string> SendS3Data(S3Connection& connection, const S3Request& request) {
  TIDINGS_ASSIGN_OR_RETURN(S3Response response, connection.Send(request));
  if (response.status != 200 || response.etag.empty()) return S3ErrorOf(response);
  return std::move(response.etag);
}

// The answer's `root` must be looked for: a store may send 200, and then an error.
absl::StatusOr<Xml> AskS3(S3Connection& connection, const S3Request& request, const char* root) {
  TIDINGS_ASSIGN_OR_RETURN(const S3Response response, connection.Send(request));
  const Xml xml = ParseXml(response.body);
  const auto result = xml.get_child_optional(root);
  if (response.status != 200 || !result) return S3ErrorOf(response);
  return *result;
}

absl::Status DeleteFromS3(S3Connection& connection, S3Request request) {
  request.method = "DELETE";
  request.is_optional = true;
  TIDINGS_ASSIGN_OR_RETURN(const S3Response response, connection.Send(request));
  return response.status / 100 == 2 ? absl::OkStatus() : S3ErrorOf(response);
}

}  // namespace

absl::Status S3Client::Put(std::string_view key, std::string_view content_type,
                           std::string_view body) {
  return SendS3Data(connection_,
                    {.method = "PUT", .key = key, .content_type = content_type, .body = body})
      .status();
}

absl::Status S3Client::PutOnce(std::string_view key, std::string_view body) {
  return SendS3Data(connection_, {.method = "PUT", .key = key, .body = body, .is_optional = true})
      .status();
}

absl::StatusOr<std::string> S3Client::GetRange(std::string_view key, std::size_t start,
                                               std::size_t size) {
  const S3Request request{
      .key = key, .is_optional = true, .range_start = start, .range_size = size};
  TIDINGS_ASSIGN_OR_RETURN(S3Response response, connection_.Send(request));
  // A store may answer 200 if the range is all of the object.
  const bool is_range = response.status == 206 || (response.status == 200 && start == 0);
  if (!is_range || response.body.size() != size) return S3ErrorOf(response);
  return std::move(response.body);
}

absl::Status S3Client::Delete(std::string_view key) {
  // Some stores answer 404 where S3 answers 204.
  const absl::Status status = DeleteFromS3(connection_, {.key = key});
  return absl::IsNotFound(status) ? absl::OkStatus() : status;
}

absl::StatusOr<S3Client::Upload> S3Client::BeginUpload(std::string_view key,
                                                       std::string_view content_type) {
  const S3Request request{
      .method = "POST", .key = key, .query = {{"uploads", ""}}, .content_type = content_type};
  TIDINGS_ASSIGN_OR_RETURN(const Xml result,
                           AskS3(connection_, request, "InitiateMultipartUploadResult"));
  Upload upload{.key = std::string(key), .id = result.get("UploadId", "")};
  if (upload.id.empty()) return Unavailable("the object store gave an upload no id");
  return upload;
}

absl::Status S3Client::AddPart(Upload& upload, std::string_view body) {
  const S3Request request{.method = "PUT",
                          .key = upload.key,
                          .query = {{"partNumber", std::to_string(upload.part_tags.size() + 1)},
                                    {"uploadId", upload.id}},
                          .body = body};
  TIDINGS_ASSIGN_OR_RETURN(std::string tag, SendS3Data(connection_, request));
  upload.part_tags.push_back(std::move(tag));
  return absl::OkStatus();
}

absl::Status S3Client::Complete(const Upload& upload) {
  Xml xml;
  for (std::size_t i = 0; i < upload.part_tags.size(); ++i) {
    Xml& part = xml.add_child("CompleteMultipartUpload.Part", {});
    part.put("PartNumber", i + 1);
    part.put("ETag", upload.part_tags[i]);
  }
  std::ostringstream stream;
  boost::property_tree::write_xml(stream, xml);
  const S3Request request{.method = "POST",
                          .key = upload.key,
                          .query = {{"uploadId", upload.id}},
                          .content_type = "application/xml",
                          .body = stream.view()};
  return AskS3(connection_, request, "CompleteMultipartUploadResult").status();
}

absl::Status S3Client::Abort(const Upload& upload) {
  return DeleteFromS3(connection_, {.key = upload.key, .query = {{"uploadId", upload.id}}});
}

absl::StatusOr<std::vector<S3Client::Upload>> S3Client::ListUploads(std::string_view key_prefix) {
  const S3Request request{.query = {{"max-uploads", kMaxListedUploads},
                                    {"prefix", std::string(key_prefix)},
                                    {"uploads", ""}},
                          .is_optional = true};
  TIDINGS_ASSIGN_OR_RETURN(const Xml result,
                           AskS3(connection_, request, "ListMultipartUploadsResult"));
  std::vector<Upload> uploads;
  for (const auto& [name, entry] : result) {
    if (name != "Upload") continue;
    Upload upload{.key = entry.get("Key", ""), .id = entry.get("UploadId", "")};
    // With an empty id, Abort() would ask for the object itself to be deleted.
    if (!upload.id.empty()) uploads.push_back(std::move(upload));
  }
  return uploads;
}

}  // namespace tidings::net
