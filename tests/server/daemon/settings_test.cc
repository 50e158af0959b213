#include <cstdlib>

#include "server/daemon/command_line.h"
#include "tests/support/outcome.h"
#include "tests/support/temporary_directory.h"

namespace tidings {
namespace {

// The sources of settings. It starts and ends with none of their variables set.
class SettingSources {
 public:
  SettingSources() { ClearVariables(); }
  ~SettingSources() { ClearVariables(); }

  static void Export(const char* variable, const std::string& value) {
    REQUIRE(::setenv(variable, value.c_str(), 1) == 0);
  }

  std::string FileWith(const std::string& yaml) const {
    const std::filesystem::path path = directory_.path() / "tidings.yaml";
    WriteFile(path, yaml);
    return path;
  }

  static absl::StatusOr<Settings> Read(const std::vector<std::string>& flags) {
    std::vector<const char*> arguments = {"tidingsd"};
    for (const std::string& flag : flags) arguments.push_back(flag.c_str());
    TIDINGS_ASSIGN_OR_RETURN(const std::optional<Invocation> invocation,
                             ReadCommandLine(static_cast<int>(arguments.size()), arguments.data()));
    return invocation.value().settings;
  }

 private:
  static void ClearVariables() {
    ::unsetenv("TIDINGS_CONFIG");
    for (const Setting& setting : SettingsTable()) ::unsetenv(setting.variable().c_str());
  }

  TemporaryDirectory directory_;
};

TEST_CASE_METHOD(SettingSources, "By default the daemon is durable, and on loopback") {
  const Settings settings = RequireOk(Read({"--config", FileWith("# Nothing yet.\n")}));
  CHECK(settings.data_dir == "./tidings-data");
  CHECK(settings.host == "127.0.0.1");
  CHECK(settings.port == 8085);
  CHECK_FALSE(settings.dev);
  CHECK_FALSE(settings.insecure);
}

TEST_CASE_METHOD(SettingSources, "A flag beats a variable, which beats the file") {
  Export("TIDINGS_CONFIG", FileWith("threads: 1\nlog-level: warn\ndata-dir: from-file\n"));
  Export("TIDINGS_THREADS", "2");
  Export("TIDINGS_LOG_LEVEL", "debug");
  Export("TIDINGS_DATA_DIR", "");
  const Settings settings = RequireOk(Read({"--threads", "3", "--threads=4"}));
  CHECK(settings.threads == 4);
  CHECK(settings.log_level == "debug");
  CHECK(settings.data_dir == "from-file");
}

TEST_CASE_METHOD(SettingSources, "A switch can be turned on, and off again") {
  CHECK(RequireOk(Read({"--insecure"})).insecure);
  Export("TIDINGS_INSECURE", "true");
  CHECK(RequireOk(Read({})).insecure);
  CHECK_FALSE(RequireOk(Read({"--insecure=false"})).insecure);
}

TEST_CASE_METHOD(SettingSources, "An IPv6 address is written in brackets") {
  const Settings settings = RequireOk(Read({"--listen", "[::1]:0"}));
  CHECK(settings.host == "::1");
  CHECK(settings.port == 0);
}

TEST_CASE_METHOD(SettingSources, "A bad flag or variable is named, with what would work") {
  const std::pair<std::vector<std::string>, const char*> refusals[] = {
      {{"--listen", "8085"}, R"(--listen is "8085"; use HOST:PORT)"},
      {{"--listen", ":8085"}, "use HOST:PORT"},
      {{"--listen", "localhost:65536"}, "use HOST:PORT"},
      {{"--threads", "257"}, "use 1 to 256"},
      {{"--log-level", "loud"}, "use debug, info, warn or error"},
      {{"--data-dir", ""}, "name a directory"},
      {{"--dev", "--data-dir", "kept"}, "--dev keeps nothing on disk"},
      {{"--colour"}, "see tidingsd --help"},
      {{"--config", FileWith("") + ".missing"}, "No such file or directory; check --config"},
  };
  for (const auto& [flags, words] : refusals) CHECK_THAT(Outcome(Read(flags)), IsInvalid(words));

  Export("TIDINGS_DEV", "perhaps");
  CHECK_THAT(Outcome(Read({})), IsInvalid(R"(TIDINGS_DEV is "perhaps"; use true or false)"));
}

TEST_CASE_METHOD(SettingSources, "A fault in the file is given with its line") {
  const std::pair<const char*, const char*> refusals[] = {
      {"dev: true\ndata_dir: x\n",
       R"(line 2: "data_dir" is not a key here; the nearest is data-dir)"},
      {"dev: true\n---\ndev: false\n", R"(line 3: "dev" is set twice, first on line 1)"},
      {"\nthreads: many\n", R"(line 2: threads is "many")"},
      {"listen: [a, b]\n", "line 1: listen needs one plain value"},
      {"listen:\n", "line 1: listen needs one plain value"},
      {"threads:2\n", "with a space after the colon"},
      {"listen: [\n", "this is not YAML"},
  };
  for (const auto& [yaml, words] : refusals) {
    CHECK_THAT(Outcome(Read({"--config", FileWith(yaml)})), IsInvalid(words));
  }
}

constexpr const char* kStore = "postgres://tidings:hunter2@db/tidings?schema=ours";

TEST_CASE_METHOD(SettingSources, "A store makes the broker one of a cluster") {
  CHECK_FALSE(RequireOk(Read({})).is_clustered());
  const Settings usual = RequireOk(Read({"--store", kStore}));
  CHECK(usual.is_clustered());
  CHECK(RequireOk(Read({"--store", usual.store + "\r\n"})).store == kStore);
  CHECK(usual.peer_host.empty());
  CHECK(usual.lease == std::chrono::seconds(3));

  const Settings own = RequireOk(Read({"--store", kStore, "--peer-listen", "[::]:8086",
                                       "--advertise-host", "[fd00::1]", "--lease", "1m"}));
  CHECK(own.peer_host == "::");
  CHECK(own.peer_port == 8086);
  CHECK(own.advertise_host == "fd00::1");
  CHECK(own.lease == std::chrono::seconds(60));
}

TEST_CASE_METHOD(SettingSources, "A store replaces a data directory only from a stronger source") {
  Export("TIDINGS_CONFIG", FileWith(fmt::format("data-dir: kept\nstore: {}\n", kStore)));
  CHECK_THAT(Outcome(Read({})), IsInvalid("leave out data-dir in the --config file"));
  CHECK_FALSE(RequireOk(Read({"--store="})).is_clustered());
  Export("TIDINGS_STORE", kStore);
  CHECK(RequireOk(Read({})).is_clustered());
  CHECK_THAT(Outcome(Read({"--data-dir", "kept"})), IsInvalid("leave out --data-dir"));
  Export("TIDINGS_DATA_DIR", "kept");
  CHECK_THAT(Outcome(Read({})), IsInvalid("leave out TIDINGS_DATA_DIR"));
  CHECK(RequireOk(Read({"--store", kStore})).is_clustered());
}

TEST_CASE_METHOD(SettingSources, "What a cluster cannot honour is refused, and shows no password") {
  const std::string url = kStore;
  const std::pair<std::vector<std::string>, const char*> refusals[] = {
      {{"--store", ""}, "is empty"},
      {{"--store", url, "--dev"}, "cannot use --store"},
      {{"--store", url, "--backup-dir", "b"}, "backups are PostgreSQL's job"},
      {{"--store", url, "--lease", "61s"}, "from 1s to 60s"},
      {{"--store", url, "--lease", "0s"}, "from 1s to 60s"},
      {{"--store", url, "--peer-listen", "8086"}, "use HOST:PORT"},
      {{"--store", url, "--advertise-host", "a:8086"}, "without a scheme or a port"},
      {{"--store", url, "--advertise-host", "0.0.0.0"}, "not one to listen on"},
      {{"--store", url, "--blob-store", "s3://id:hunter2@b"}, "AWS_ACCESS_KEY_ID"},
      {{"--blob-store", "s3://b"}, "--blob-store is for a cluster"},
      {{"--lease", "3s"}, "--lease is for a cluster"},
      {{"--store", "mysql://u:hunter2@db"}, "use a URL such as postgres://"},
      {{"--store", "postgres://u:x@hunter2@db/t"}, "percent-encode"},
      {{"--store", "host=db", "password=hunter2"}, "see tidingsd --help"},
      {{"--data-dir", url}, "give a postgres:// URL to --store"},
      {{"--stor=" + url}, "see tidingsd --help"},
      {{"--listen", "--store=" + url}, "it needs a value"},
      {{url}, "see tidingsd --help"},
  };
  for (const auto& [flags, words] : refusals) {
    const absl::Status refusal = Read(flags).status();
    CHECK_THAT(Outcome(refusal), IsInvalid(words));
    CHECK(MessageOf(refusal).find("hunter2") == std::string_view::npos);
  }
}

}  // namespace
}  // namespace tidings
