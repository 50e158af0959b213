#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include "client/cli/commands.h"
#include "client/cli/input.h"
#include "client/cli/resource_verbs.h"
#include "client/cli/text.h"

namespace tidings::cli {
namespace {

std::vector<Flag> DefinitionFlags() {
  return {
      {"type", Takes::kChoice, "avro|protocol-buffer", "The language of the definition."},
      {.name = "definition",
       .takes = Takes::kText,
       .value_name = "TEXT",
       .help = "The definition itself.",
       .excludes = {"definition-file"}},
      {"definition-file", Takes::kText, "FILE", "A file that has it, or - for standard input."}};
}

// The schema that DefinitionFlags() give. `type` stands in for --type.
absl::StatusOr<Schema> DefinedSchema(const Invocation& call, std::optional<SchemaType> type) {
  if (const auto name = call.TextOf("type")) {
    type = absl::EqualsIgnoreCase(*name, "avro") ? SchemaType::kAvro : SchemaType::kProtocolBuffer;
  }
  if (!type) return Invalid("--type is missing; use avro or protocol-buffer");
  Schema schema{.name = call.operands().empty() ? "" : call.operand(), .type = *type};
  if (const auto path = call.TextOf("definition-file")) {
    TIDINGS_ASSIGN_OR_RETURN(schema.definition, ReadWholeFile(*path));
    if (const absl::Status text = CheckIsText(schema.definition); !text.ok()) {
      return Invalid("{} {}", *path, MessageOf(text));
    }
    if (schema.definition.empty()) return Invalid("{} is empty", *path);
  } else if (const auto definition = call.TextOf("definition")) {
    schema.definition = *definition;
  } else {
    return Invalid("give the schema with --definition-file or --definition");
  }
  return schema;
}

absl::Status ShowRevision(const Invocation& call, const absl::StatusOr<Schema>& schema) {
  TIDINGS_RETURN_IF_ERROR(schema.status());
  return call.Report(
      fmt::format("Schema {} is now at revision {}.", call.operand(), schema->revision_id),
      JsonOf(*schema));
}

absl::Status ShowSchemas(const Invocation& call, const absl::StatusOr<std::vector<Schema>>& all) {
  return ShowList(call, "schema", all, Table({{"SCHEMA"}, {"TYPE"}, {"REVISION"}, {"CREATED"}}),
                  [&](const Schema& schema) -> std::vector<std::string> {
                    return {call.ShortName(schema.name.substr(0, schema.name.find('@'))),
                            NameOf(schema.type), schema.revision_id,
                            FormatTime(schema.revision_create_time)};
                  });
}

absl::Status CreateSchema(const Invocation& call) {
  TIDINGS_ASSIGN_OR_RETURN(const Schema schema, DefinedSchema(call, std::nullopt));
  return ShowCreated(call, "schema", call.admin().CreateSchema(schema));
}

absl::Status ListSchemas(const Invocation& call) {
  return ShowSchemas(call, call.admin().ListSchemas());
}

absl::Status ListRevisions(const Invocation& call) {
  return ShowSchemas(call, call.admin().ListSchemaRevisions(call.operand()));
}

absl::Status DescribeSchema(const Invocation& call) {
  TIDINGS_ASSIGN_OR_RETURN(const Schema schema, call.admin().GetSchema(call.operand()));
  if (call.json()) return Print(JsonOf(schema).text() + "\n");
  std::string text = RenderDetails(DetailsOf(schema)) + "\n";
  const std::string definition = absl::StrReplaceAll(
      absl::StripTrailingAsciiWhitespace(schema.definition), {{"\r\n", "\n"}, {"\t", "    "}});
  for (const absl::string_view line : absl::StrSplit(definition, '\n')) {
    text += Printable({line.data(), line.size()}) + "\n";
  }
  return Print(text);
}

absl::Status CommitSchema(const Invocation& call) {
  TIDINGS_ASSIGN_OR_RETURN(const Schema newest, call.admin().GetSchema(call.operand()));
  TIDINGS_ASSIGN_OR_RETURN(const Schema schema, DefinedSchema(call, newest.type));
  return ShowRevision(call, call.admin().CommitSchema(schema));
}

absl::Status RollbackSchema(const Invocation& call) {
  return ShowRevision(call,
                      call.admin().RollbackSchema(call.operand(), *call.TextOf("revision-id")));
}

absl::Status DeleteSchemas(const Invocation& call) {
  const auto stakes = [&](const std::string& name) -> absl::StatusOr<std::string> {
    TIDINGS_ASSIGN_OR_RETURN(const auto revisions, call.admin().ListSchemaRevisions(name));
    return fmt::format(" and its {}, so that its topics refuse all messages",
                       Counted(std::ssize(revisions), "revision"));
  };
  return DeleteEach(call, {.noun = "schema", .stakes = stakes, .remove = &Admin::DeleteSchema});
}

absl::Status DeleteRevision(const Invocation& call) {
  const std::size_t at = call.operand().find('@');
  if (at == std::string::npos) return Invalid("name a revision, as in {}@1a2b3c4d", call.operand());
  const std::string name = call.operand().substr(0, at);
  const std::string id = call.operand().substr(at + 1);
  const std::string what = fmt::format("revision {} of schema {}", id, name);
  if (!call.Has("force")) {
    TIDINGS_RETURN_IF_ERROR(call.admin().GetSchema(call.operand()).status());
    TIDINGS_RETURN_IF_ERROR(Confirm(fmt::format("Delete {}?", what)));
  }
  TIDINGS_RETURN_IF_ERROR(call.admin().DeleteSchemaRevision(name, id));
  return call.Report(fmt::format("Deleted {}.", what), {});
}

absl::Status ValidateWithSchema(const Invocation& call) {
  Schema schema{.name = call.TextOf("schema-name").value_or("")};
  if (schema.name.empty()) {
    TIDINGS_ASSIGN_OR_RETURN(schema, DefinedSchema(call, std::nullopt));
  }
  if (!call.HasAny({"message", "message-file"})) {
    if (call.Has("schema-name")) return Invalid("--schema-name needs --message or --message-file");
    TIDINGS_RETURN_IF_ERROR(call.admin().ValidateSchema(schema));
    return call.Report("The schema is valid.", {});
  }
  if (!call.Has("message-encoding")) return Invalid("a message needs --message-encoding");
  std::string data = call.TextOf("message").value_or("");
  if (const auto path = call.TextOf("message-file")) {
    TIDINGS_ASSIGN_OR_RETURN(data, ReadWholeFile(*path));
  }
  TIDINGS_RETURN_IF_ERROR(call.admin().ValidateMessage(schema, data, EncodingOf(call)));
  return call.Report("The message fits the schema.", {});
}

std::vector<Flag> ValidationFlags() {
  const std::vector<Flag> message = {{.name = "schema-name",
                                      .takes = Takes::kText,
                                      .value_name = "SCHEMA",
                                      .help = "Use this stored schema, and no definition.",
                                      .excludes = {"type", "definition", "definition-file"}},
                                     {.name = "message",
                                      .takes = Takes::kAnyText,
                                      .value_name = "DATA",
                                      .help = "Check that this message fits.",
                                      .excludes = {"message-file"}},
                                     {"message-file", Takes::kText, "FILE",
                                      "The same for a file's bytes, or - for standard input."},
                                     EncodingFlag()};
  return Joined(DefinitionFlags(), message);
}

}  // namespace

Command SchemaCommands() {
  return {
      .name = "schemas",
      .summary = "Manage schemas, which a topic's messages must fit.",
      .commands = {
          {.name = "create",
           .summary = "Create a schema.",
           .operands = {{"NAME"}},
           .flags = DefinitionFlags(),
           .examples = {"tidings schemas create order --type avro --definition-file order.avsc"},
           .run = CreateSchema},
          {.name = "list",
           .summary = "List the project's schemas.",
           .flags = {NamesFlag()},
           .examples = {"tidings schemas list"},
           .run = ListSchemas},
          {.name = "describe",
           .summary = "Show a schema's newest revision, or SCHEMA@REVISION.",
           .operands = {{"SCHEMA"}},
           .examples = {"tidings schemas describe order"},
           .run = DescribeSchema},
          {.name = "commit",
           .summary = "Add a revision, which must be compatible with the others.",
           .operands = {{"SCHEMA"}},
           .flags = DefinitionFlags(),
           .examples = {"tidings schemas commit order --definition-file order.avsc"},
           .run = CommitSchema},
          {.name = "update",
           .summary = "The same as commit.",
           .operands = {{"SCHEMA"}},
           .flags = DefinitionFlags(),
           .examples = {"tidings schemas update order --definition-file order.avsc"},
           .run = CommitSchema},
          {.name = "rollback",
           .summary = "Add a copy of an earlier revision.",
           .operands = {{"SCHEMA"}},
           .flags = {{"revision-id", Takes::kText, "ID", "The revision to copy.", true}},
           .examples = {"tidings schemas rollback order --revision-id 1a2b3c4d"},
           .run = RollbackSchema},
          {.name = "list-revisions",
           .summary = "List a schema's revisions, newest first.",
           .operands = {{"SCHEMA"}},
           .examples = {"tidings schemas list-revisions order"},
           .run = ListRevisions},
          {.name = "delete-revision",
           .summary = "Delete one revision.",
           .operands = {{"SCHEMA@REVISION"}},
           .flags = {ForceFlag()},
           .examples = {"tidings schemas delete-revision order@1a2b3c4d"},
           .run = DeleteRevision},
          {.name = "delete",
           .summary = "Delete schemas, with all their revisions.",
           .operands = {{.name = "SCHEMA", .repeated = true}},
           .flags = {ForceFlag()},
           .examples = {"tidings schemas delete order"},
           .run = DeleteSchemas},
          {.name = "validate",
           .summary = "Check a definition, or a message against a schema.",
           .flags = ValidationFlags(),
           .examples = {"tidings schemas validate --type avro --definition-file order.avsc",
                        "tidings schemas validate --schema-name order --message-encoding json \\",
                        R"(  --message '{"item": "tea"}')"},
           .run = ValidateWithSchema},
      }};
}

}  // namespace tidings::cli
