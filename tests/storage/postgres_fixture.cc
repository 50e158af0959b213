#include "tests/storage/postgres_fixture.h"

#include <fcntl.h>
#include <pwd.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <thread>

#include "storage/postgres/blob_url.h"
#include "tests/storage/relay.h"
#include "tests/support/outcome.h"
#include "tests/support/temporary_directory.h"

namespace tidings {
namespace {

std::filesystem::path PostgresPrograms() {
  const std::filesystem::path installed = "/usr/lib/postgresql";
  if (!exists(installed)) FAIL("these tests need PostgreSQL; install the package postgresql");
  std::filesystem::path newest;
  for (const auto& version : std::filesystem::directory_iterator(installed))
    newest = std::max(newest, version.path());
  return newest / "bin";
}

// The server refuses to run as root.
uid_t ServerUser() { return ::getuid() == 0 ? ::getpwnam("nobody")->pw_uid : ::getuid(); }

std::string UniqueName() {
  static int count = 0;
  return fmt::format("test_{}_{}", ::getpid(), ++count);
}

absl::StatusOr<std::unique_ptr<postgres::Connection>> ConnectQuietly(const std::string& url) {
  return postgres::Connection::OpenPrimary(
      url, [](Duration silence) { return silence < std::chrono::minutes(1); });
}

}  // namespace

void Eventually(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) FAIL("a condition never came true");
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

TestPostgres& TestPostgres::Shared() {
  static TestPostgres server;
  return server;
}

TestPostgres::TestPostgres()
    : folder_(std::filesystem::temp_directory_path() / ("tidings-postgres-" + UniqueName())),
      port_(Relay(0).port()) {
  REQUIRE(create_directory(folder_));
  REQUIRE(::chown(folder_.c_str(), ServerUser(), -1) == 0);
  int status = -1;
  ::waitpid(
      Spawn("initdb", {"--username=admin", "--locale=C", "--auth=trust", "--no-sync", "data"}),
      &status, 0);
  INFO(ReadFile(folder_ / "log"));
  REQUIRE(status == 0);
  WriteFile(folder_ / "data/pg_hba.conf",
            "host all admin 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 password\n");
  Restart();
  const auto admin = RequireOk(ConnectQuietly(UrlOf("admin", "postgres")));
  RequireOk(admin->Run(fmt::format("CREATE ROLE tidings LOGIN PASSWORD '{}'", kPassword)));
  RequireOk(admin->Run("CREATE DATABASE tidings OWNER tidings"));
}

TestPostgres::~TestPostgres() {
  Stop();
  std::error_code ignored;
  remove_all(folder_, ignored);
}

void TestPostgres::Restart(const std::vector<std::string>& settings, bool as_standby) {
  Stop();
  const std::filesystem::path signal = folder_ / "data/standby.signal";
  as_standby ? WriteFile(signal, "") : static_cast<void>(remove(signal));
  std::vector<std::string> arguments{"-Ddata", fmt::format("--port={}", port_),
                                     "--listen_addresses=127.0.0.1", "--unix_socket_directories="};
  for (const std::string& setting : settings) arguments.push_back("--" + setting);
  server_ = Spawn("postgres", std::move(arguments));
  Eventually([&] { return ConnectQuietly(UrlOf("admin", "postgres")).ok(); });
}

void TestPostgres::Stop() {
  if (server_ == 0) return;
  ::kill(server_, SIGINT);
  ::waitpid(std::exchange(server_, 0), nullptr, 0);
}

std::unique_ptr<postgres::Connection> TestPostgres::Connect(const std::string& role) const {
  return RequireOk(ConnectQuietly(UrlOf(role, "tidings")));
}

std::string TestPostgres::UrlOf(const std::string& role, const std::string& database) const {
  return fmt::format("postgres://{}:{}@127.0.0.1:{}/{}?target_session_attrs=any", role, kPassword,
                     port_, database);
}

pid_t TestPostgres::Spawn(const std::string& program, std::vector<std::string> arguments) const {
  arguments.insert(arguments.begin(), PostgresPrograms() / program);
  std::vector<char*> argv;
  argv.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) argv.push_back(argument.data());
  argv.push_back(nullptr);
  const uid_t user = ServerUser();
  const pid_t child = ::fork();
  if (child != 0) return child;
  if (::chdir(folder_.c_str()) != 0 || ::setuid(user) != 0) ::_exit(1);
  ::prctl(PR_SET_PDEATHSIG, SIGQUIT);
  const int log = ::open("log", O_WRONLY | O_CREAT | O_APPEND, 0600);
  ::dup2(log, STDOUT_FILENO);
  ::dup2(log, STDERR_FILENO);
  ::closefrom(STDERR_FILENO + 1);
  ::execv(argv[0], argv.data());
  ::_exit(1);
}

TestSchema::TestSchema(TestPostgres& server) : server_(server), name_(UniqueName()) {}

std::string TestSchema::UrlAt(int port) const {
  return fmt::format("postgres://tidings:{}@127.0.0.1:{}/tidings?schema={}&sslmode=disable",
                     TestPostgres::kPassword, port, name_);
}

std::unique_ptr<postgres::Connection> TestSchema::Connect(const std::string& role) const {
  std::unique_ptr<postgres::Connection> connection = server_.Connect(role);
  RequireOk(connection->Run("SET search_path = " + name_));
  return connection;
}

std::string TestSchema::Sql(const std::string& statements) const {
  CAPTURE(statements);
  const postgres::Rows rows = RequireOk(Connect()->Run(statements));
  return rows.size() == 0 ? "" : std::string(rows.Text(0, 0));
}

void TestSchema::AwaitTrue(const std::string& condition) const {
  CAPTURE(condition);
  const std::unique_ptr<postgres::Connection> connection = Connect();
  Eventually([&] { return RequireOk(connection->Run("SELECT " + condition)).IsTrue(0, 0); });
}

TestBucket::TestBucket() : prefix_(UniqueName()) {
  const char* port = std::getenv("TIDINGS_TEST_S3_PORT");
  if (port == nullptr)
    FAIL("run the tests that need S3 through tests/storage/with-object-store.js");
  port_ = std::stoi(port);
}

std::string TestBucket::UrlAt(int port, const std::string& grace) const {
  return fmt::format("s3://tidings/{}?endpoint=http://127.0.0.1:{}&grace={}", prefix_, port, grace);
}

std::vector<std::string> TestBucket::Keys() const {
  constexpr std::string_view kTag = "<Key>";
  const std::string xml = Send({.query = {{"list-type", "2"}, {"prefix", prefix_ + '/'}}});
  std::vector<std::string> keys;
  for (std::size_t at = 0; (at = xml.find(kTag, at)) != xml.npos;) {
    at += kTag.size();
    keys.push_back(xml.substr(at, xml.find('<', at) - at));
  }
  return keys;
}

std::string TestBucket::Send(const net::S3Request& request) const {
  net::S3Connection connection(RequireOk(pgstore::BlobUrl::Parse(url())).location);
  const net::S3Response response = RequireOk(connection.Send(request));
  REQUIRE(response.status / 100 == 2);
  return response.body;
}

}  // namespace tidings
