#include "storage/postgres/database_url.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <map>

#include "net/postgres/connection.h"

namespace tidings::pgstore {
namespace {

bool IsSchemaName(const std::string& name) {
  constexpr std::size_t kMaxNameBytes = 63;
  const auto fits = [](char c) {
    return absl::ascii_islower(c) || absl::ascii_isdigit(c) || c == '_';
  };
  return !name.empty() && name.size() <= kMaxNameBytes && !name.starts_with("pg_") &&
         std::ranges::all_of(name, fits);
}

}  // namespace

absl::StatusOr<DatabaseUrl> DatabaseUrl::Parse(const std::string& url) {
  constexpr std::string_view kKey = "schema=";
  DatabaseUrl parsed{.settings = url};
  // As libpq reads it, a login ends at the first @ before any /, and may hold a question mark.
  const std::size_t login_end = url.find_first_of("@/", url.find("//") + 2);
  const bool has_login = login_end != url.npos && url[login_end] == '@';
  for (std::size_t at = url.find('?', has_login ? login_end : 0); at != url.npos;
       at = url.find('&', at + 1)) {
    if (url.compare(at + 1, kKey.size(), kKey) != 0) continue;
    const std::size_t end = url.find('&', at + 1);
    parsed.schema = url.substr(0, end).substr(at + 1 + kKey.size());
    parsed.settings = end == url.npos ? url.substr(0, at) : url.substr(0, at + 1) + &url[end + 1];
    break;
  }
  if (!postgres::IsConnectionString(parsed.settings)) {
    return InvalidArgument(
        "the store's URL must be like postgres://USER:PASSWORD@HOST:PORT/DATABASE, with libpq's "
        "parameters or schema=NAME; percent-encode any @, / or % in the password");
  }
  if (!IsSchemaName(parsed.schema)) {
    return InvalidArgument(
        "the schema in the store's URL must be 1 to 63 of a-z, 0-9 and _, and not start with pg_");
  }
  return parsed;
}

std::string DatabaseUrl::Describe() const {
  std::map<std::string, std::string> given = postgres::PublicSettingsOf(settings);
  const auto either = [&](const char* first, const std::string& second) {
    return given[first].empty() ? second : given[first];
  };
  return fmt::format("PostgreSQL at {} port {}, database {}, schema {}",
                     Quoted(either("host", either("hostaddr", "localhost"))),
                     Quoted(either("port", "5432")), Quoted(either("dbname", given["user"])),
                     schema);
}

}  // namespace tidings::pgstore
