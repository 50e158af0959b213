// Names, page tokens and labels: the parts that many requests share.
#include <fmt/format.h>

#include "server/resource/durations.h"
#include "server/resource/labels.h"
#include "server/resource/names.h"
#include "server/resource/paging.h"
#include "tests/server/resource/outcomes.h"

namespace tidings {
namespace {

using namespace std::chrono_literals;
using enum ResourceKind;

std::string Repeat(const std::string& text, int times) {
  std::string result;
  for (int i = 0; i < times; ++i) result += text;
  return result;
}

std::string NamingTopic(const std::string& id) {
  return Outcome(CheckName(kTopic, "projects/shop/topics/" + id, "topic"));
}

std::string Labelling(ResourceKind kind, const std::string& key, const std::string& value) {
  Labels labels;
  labels[key] = value;
  return Outcome(CheckLabels(kind, labels));
}

TEST_CASE("An id has 3 to 255 plain characters and starts with a letter") {
  CHECK(NamingTopic("abc") == "OK");
  CHECK(NamingTopic("Z9-_.~+%2F") == "OK");
  CHECK(NamingTopic("goo") == "OK");
  CHECK(NamingTopic(Repeat("a", 255)) == "OK");

  CHECK_THAT(NamingTopic(""), IsInvalid("3 to 255"));
  CHECK_THAT(NamingTopic("ab"), IsInvalid(R"(topic has the id "ab"; use 3 to 255)"));
  CHECK_THAT(NamingTopic(Repeat("a", 256)), IsInvalid("3 to 255"));
  CHECK_THAT(NamingTopic("1st"), IsInvalid("start it with a letter"));
  CHECK_THAT(NamingTopic("GooGle"), IsInvalid("reserved"));
  CHECK_THAT(NamingTopic("a/b/c"), IsInvalid("use only"));
  CHECK_THAT(NamingTopic("café"), IsInvalid("use only"));
  CHECK_THAT(NamingTopic("two\nlines"), IsInvalid(R"("two\nlines")"));
}

TEST_CASE("A name must be a full one of the right kind") {
  const std::string name = GENERATE("", "orders", "projects/shop", "projects/shop/topics",
                                    "project/shop/topics/orders", "/projects/shop/topics/orders",
                                    "projects/shop/subscriptions/orders", "_deleted-topic_");
  CHECK_THAT(Outcome(CheckName(kTopic, name, "topic")), IsInvalid("projects/PROJECT/topics/ID"));
}

TEST_CASE("A project is any one segment of bounded length") {
  CHECK(Outcome(CheckProject("projects/example.com:shop")) == "OK");
  CHECK(Outcome(CheckProject("projects/" + Repeat("p", 255))) == "OK");
  CHECK(Outcome(CheckName(kSnapshot, "projects/a.b:c/snapshots/abc", "name")) == "OK");

  CHECK_THAT(Outcome(CheckProject("shop")), IsInvalid("projects/PROJECT"));
  CHECK_THAT(Outcome(CheckProject("projects/shop/")), IsInvalid("projects/PROJECT"));
  CHECK_THAT(Outcome(CheckProject("projects/")), IsInvalid("1 to 255"));
  CHECK_THAT(Outcome(CheckProject("projects/" + Repeat("p", 256))), IsInvalid("1 to 255"));
  CHECK_THAT(Outcome(CheckName(kTopic, "projects//topics/abc", "name")), IsInvalid("1 to 255"));
}

TEST_CASE("A name comes apart into its project and its id") {
  const std::string name = "projects/shop/subscriptions/billing";
  CHECK(ProjectOf(name) == "projects/shop");
  CHECK(IdOf(name) == "billing");
  CHECK(CollectionPrefix(kSubscription, ProjectOf(name)) == "projects/shop/subscriptions/");
  CHECK_THAT(Outcome(NoSuchResource(kSubscription, name)),
             Catch::StartsWith("NOT_FOUND") && Catch::Contains(name));
}

TEST_CASE("A page holds 1 to 1000 names, and 100 by default") {
  CHECK(ParsePageRequest(0, "", "list").value().size == 100);
  CHECK(ParsePageRequest(1000, "", "list").value().size == 1000);
  CHECK(ParsePageRequest(1, "", "list").value().after.empty());
  CHECK_THAT(Outcome(ParsePageRequest(-1, "", "list")), IsInvalid("page_size is -1"));
  CHECK_THAT(Outcome(ParsePageRequest(1001, "", "list")), IsInvalid("page_size is 1001"));
}

TEST_CASE("A page token works whole, and for its own list only") {
  const std::string list = "projects/shop/topics/";
  const std::string token = MakePageToken(list, list + "orders");
  CHECK(ParsePageRequest(0, token, list).value().after == list + "orders");

  CHECK_THAT(Outcome(ParsePageRequest(0, token, "projects/shop/")), IsInvalid("page_token"));
  CHECK_THAT(Outcome(ParsePageRequest(0, "not a token", list)), IsInvalid("page_token"));
  for (std::size_t size = 1; size < token.size(); ++size) {
    CHECK_THAT(Outcome(ParsePageRequest(0, token.substr(0, size), list)), IsInvalid("page_token"));
  }
}

TEST_CASE("Labels are lowercase or caseless, and their length counts characters") {
  CHECK(Labelling(kTopic, "cost-centre_7", "") == "OK");
  CHECK(Labelling(kTopic, "環境", "größe") == "OK");
  CHECK(Labelling(kTopic, Repeat("é", 63), Repeat("語", 63)) == "OK");

  for (const std::string key : {"", "Team", "7up", "_a", "a.b", "É", "a\n"}) {
    CHECK_THAT(Labelling(kTopic, key, "x"), IsInvalid("labels has the key"));
  }
  CHECK_THAT(Labelling(kTopic, Repeat("a", 64), "x"), IsInvalid("at most 63"));
  CHECK_THAT(Labelling(kTopic, "team", Repeat("a", 64)), IsInvalid("at most 63"));
  CHECK_THAT(Labelling(kTopic, "team", "Core"), IsInvalid(R"(label "team" is "Core")"));
}

TEST_CASE("A resource has at most 64 labels") {
  Labels labels;
  for (int i = 0; i < 64; ++i) labels[fmt::format("key{}", i)] = "";
  CHECK(Outcome(CheckLabels(kSnapshot, labels)) == "OK");
  labels["more"] = "";
  CHECK_THAT(Outcome(CheckLabels(kSnapshot, labels)), IsInvalid("at most 64"));
}

TEST_CASE("An unknown option is refused with the options of that kind of resource") {
  CHECK_THAT(Labelling(kTopic, "tidings-dedupe", "1h"), IsInvalid("known: tidings-dedup-window"));
  CHECK_THAT(Labelling(kSnapshot, kDedupWindowLabel, "1h"), IsInvalid("known: none"));
  CHECK(Labelling(kSubscription, kPushFormatLabel, "cloudevents") == "OK");
  CHECK_THAT(Labelling(kSubscription, kPushFormatLabel, "xml"), IsInvalid("use cloudevents"));
}

TEST_CASE("The de-duplication window is ten minutes unless a label sets it") {
  pubsub::Topic topic;
  CHECK(DedupWindowOf(topic) == 10min);

  const std::pair<std::string, std::chrono::seconds> windows[] = {
      {"0s", 0s}, {"30s", 30s}, {"90m", 90min}, {"1h", 1h}, {"31d", 31 * 24h}};
  for (const auto& [text, window] : windows) {
    (*topic.mutable_labels())[kDedupWindowLabel] = text;
    CHECK(Outcome(CheckLabels(kTopic, topic.labels())) == "OK");
    CHECK(DedupWindowOf(topic) == window);
    CHECK(FormatShortDuration(window) == text);
  }
  for (const std::string text :
       {"", "10", "m", "-1s", "1w", "1h30m", "32d", "4294967295d", "99999999999999999999s"}) {
    CHECK_THAT(Labelling(kTopic, kDedupWindowLabel, text), IsInvalid("up to 31d"));
  }
}

}  // namespace
}  // namespace tidings
