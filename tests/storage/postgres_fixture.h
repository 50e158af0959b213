// A real PostgreSQL and a real bucket for tests, and ways to come between them and a store.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "net/postgres/connection.h"
#include "net/s3_connection.h"
#include "storage/postgres/postgres_store.h"

namespace tidings {

// Fails the test if `condition` does not come true within a minute.
void Eventually(const std::function<bool()>& condition);

// Debian's PostgreSQL, on loopback and in a temporary folder. Its role "tidings" is no superuser,
// and owns the database of that name.
class TestPostgres {
 public:
  static constexpr const char* kPassword = "a-secret-of-the-operator";

  // It starts on first use, and runs until the program ends.
  static TestPostgres& Shared();

  TestPostgres();
  TestPostgres(const TestPostgres&) = delete;
  TestPostgres& operator=(const TestPostgres&) = delete;
  ~TestPostgres();

  // `settings` are like "fsync=off". They last until the next restart.
  void Restart(const std::vector<std::string>& settings = {}, bool as_standby = false);
  void Stop();

  int port() const { return port_; }

  std::unique_ptr<postgres::Connection> Connect(const std::string& role) const;

 private:
  pid_t Spawn(const std::string& program, std::vector<std::string> arguments) const;
  std::string UrlOf(const std::string& role, const std::string& database) const;

  std::filesystem::path folder_;
  int port_;
  pid_t server_ = 0;
};

// A schema that no other test uses.
class TestSchema {
 public:
  explicit TestSchema(TestPostgres& server = TestPostgres::Shared());

  const std::string& name() const { return name_; }
  int port() const { return server_.port(); }
  std::string url() const { return UrlAt(port()); }
  std::string UrlAt(int port) const;

  // In this schema. The role "admin" is the superuser.
  std::unique_ptr<postgres::Connection> Connect(const std::string& role = "admin") const;

  // Gives the first value of the last statement's answer, if any.
  std::string Sql(const std::string& statements) const;
  void AwaitTrue(const std::string& condition) const;

 private:
  TestPostgres& server_;
  std::string name_;
};

// A prefix that no other test uses, in the bucket that with-object-store.js provides.
class TestBucket {
 public:
  TestBucket();

  int port() const { return port_; }
  std::string url(const std::string& grace = "0s") const { return UrlAt(port_, grace); }
  std::string UrlAt(int port, const std::string& grace = "0s") const;

  std::vector<std::string> Keys() const;
  std::string Send(const net::S3Request& request) const;

 private:
  int port_;
  std::string prefix_;
};

}  // namespace tidings
