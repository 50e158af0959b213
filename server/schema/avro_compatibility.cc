#include "server/schema/avro_compatibility.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <deque>
#include <utility>

#include "core/status.h"

namespace tidings {
namespace {

// Many times what the largest definition needs, unless aliases or namespaces are contrived to pair
// each type with all the others.
constexpr std::size_t kMaxResolutionSteps = 2'000'000;

bool CanPromote(AvroKind from, AvroKind to) {
  const auto is_number = [](AvroKind kind) {
    return kind >= AvroKind::kInt && kind <= AvroKind::kDouble;
  };
  const auto is_text = [](AvroKind kind) {
    return kind == AvroKind::kBytes || kind == AvroKind::kString;
  };
  return (is_number(from) && is_number(to) && from < to) || (is_text(from) && is_text(to));
}

bool AnswersTo(const AvroType& type, std::string_view name) {
  return Unqualified(type.name) == name || std::ranges::count(type.aliases, name) > 0;
}

std::string DescribeAvroType(const AvroType& type) {
  std::string text(NameOf(type.kind));
  if (IsNamed(type.kind)) text += fmt::format(" {}", type.name);
  if (type.kind == AvroKind::kFixed) text += fmt::format(" of {} bytes", type.size);
  if (type.decimal) {
    text += fmt::format(" as decimal({}, {})", type.decimal->precision, type.decimal->scale);
  }
  return text;
}

// Checks one direction. A writer's type picks its branch of a union by its outside alone, so
// nothing is ever retried: every pair of types that is reached must resolve, and is checked once.
class AvroResolver {
 public:
  explicit AvroResolver(bool reader_is_later) : reader_is_later_(reader_is_later) {}

  absl::Status Run(const AvroType& reader, const AvroType& writer) {
    Require({.reader = &reader, .writer = &writer, .owner = Unqualified(reader.name)});
    for (; !pending_.empty(); pending_.pop_front()) {
      TIDINGS_RETURN_IF_ERROR(Resolve(pending_.front()));
      if (steps_ > kMaxResolutionSteps) {
        return FailedPrecondition("the revisions are too intricate to compare; use distinct names");
      }
    }
    return absl::OkStatus();
  }

 private:
  struct Pair {
    const AvroType* reader;
    const AvroType* writer;
    std::string_view owner;  // The record and the field where they meet, for errors.
    std::string_view field;

    Pair With(const AvroType* new_reader, const AvroType* new_writer) const {
      return {new_reader, new_writer, owner, field};
    }
    std::string Place() const {
      return fmt::format("{}{}{}", owner, field.empty() ? "" : ".", field);
    }
  };

  void Require(const Pair& pair) {
    ++steps_;
    if (reached_.emplace(pair.reader, pair.writer).second) pending_.push_back(pair);
  }

  absl::Status Resolve(const Pair& pair) {
    const AvroType& reader = *pair.reader;
    const AvroType& writer = *pair.writer;
    if (writer.kind == AvroKind::kUnion) {
      for (const AvroType* branch : writer.branches) {
        if (steps_ > kMaxResolutionSteps) break;
        TIDINGS_RETURN_IF_ERROR(RequireBranch(pair.With(&reader, branch)));
      }
      return absl::OkStatus();
    }
    if (reader.kind == AvroKind::kUnion) return RequireBranch(pair);
    if (!Matches(reader, writer)) return TypeChanged(pair);
    if (reader.kind == AvroKind::kRecord) return ResolveFields(reader, writer);
    if (reader.kind == AvroKind::kEnum) return ResolveSymbols(pair);
    if (reader.element != nullptr) Require(pair.With(reader.element, writer.element));
    return absl::OkStatus();
  }

  // Compares the outsides of two types that are not unions.
  bool Matches(const AvroType& reader, const AvroType& writer) {
    steps_ += 1 + reader.aliases.size() + writer.aliases.size();
    if (reader.kind != writer.kind) return CanPromote(writer.kind, reader.kind);
    if (reader.decimal && writer.decimal && reader.decimal != writer.decimal) return false;
    return reader.size == writer.size && (AnswersTo(reader, Unqualified(writer.name)) ||
                                          AnswersTo(writer, Unqualified(reader.name)));
  }

  // At least one side was a union. The writer is by now a single branch.
  absl::Status RequireBranch(const Pair& pair) {
    const AvroType* branch = FindBranch(*pair.reader, *pair.writer);
    if (branch == nullptr) {
      return FailedPrecondition(
          "{}: the {} revision allows {}, and no branch of the {} one reads it", pair.Place(),
          writer_age(), DescribeAvroType(*pair.writer), reader_age());
    }
    Require(pair.With(branch, pair.writer));
    return absl::OkStatus();
  }

  const AvroType* FindBranch(const AvroType& reader, const AvroType& writer) {
    const auto matches = [&](const AvroType* branch) { return Matches(*branch, writer); };
    if (reader.kind != AvroKind::kUnion) return matches(&reader) ? &reader : nullptr;
    for (const std::string_view name : {std::string_view(writer.name), Unqualified(writer.name)}) {
      const std::optional<std::size_t> namesake = reader.positions.Find(name);
      if (namesake && matches(reader.branches[*namesake])) return reader.branches[*namesake];
    }
    const auto first = std::ranges::find_if(reader.branches, matches);
    return first == reader.branches.end() ? nullptr : *first;
  }

  absl::Status ResolveFields(const AvroType& reader, const AvroType& writer) {
    const std::string_view owner = Unqualified(reader.name);
    for (const AvroField& field : reader.fields) {
      steps_ += 1 + field.aliases.size();
      std::optional<std::size_t> source = writer.positions.Find(field.name);
      for (const std::string& alias : field.aliases) {
        if (!source) source = writer.positions.Find(alias);
      }
      if (source) {
        Require({field.type, writer.fields[*source].type, owner, field.name});
      } else if (!field.has_default) {
        return FailedPrecondition("{}.{}: the field was {}, which only one with a default can be",
                                  owner, field.name, reader_is_later_ ? "added" : "removed");
      }
    }
    return absl::OkStatus();
  }

  absl::Status ResolveSymbols(const Pair& pair) {
    if (pair.reader->has_default_symbol) return absl::OkStatus();
    steps_ += pair.writer->symbols.size();
    for (const std::string& symbol : pair.writer->symbols) {
      if (pair.reader->positions.Find(symbol)) continue;
      return FailedPrecondition(
          "{}: symbol {} was {}, but enum {} has no default in the {} revision", pair.Place(),
          symbol, reader_is_later_ ? "removed" : "added", pair.reader->name, reader_age());
    }
    return absl::OkStatus();
  }

  absl::Status TypeChanged(const Pair& pair) const {
    const AvroType& earlier = reader_is_later_ ? *pair.writer : *pair.reader;
    const AvroType& later = reader_is_later_ ? *pair.reader : *pair.writer;
    const bool renamed = earlier.kind == later.kind && !AnswersTo(later, Unqualified(earlier.name));
    return FailedPrecondition("{}: the type changed from {} to {}{}", pair.Place(),
                              DescribeAvroType(earlier), DescribeAvroType(later),
                              renamed ? "; give the old name as an alias" : "");
  }

  std::string_view reader_age() const { return reader_is_later_ ? "new" : "earlier"; }
  std::string_view writer_age() const { return reader_is_later_ ? "earlier" : "new"; }

  bool reader_is_later_;
  std::deque<Pair> pending_;  // Growing it leaves the front in place.
  absl::flat_hash_set<std::pair<const AvroType*, const AvroType*>> reached_;
  std::size_t steps_ = 0;
};

}  // namespace

absl::Status CheckAvroCompatibility(const AvroType& earlier, const AvroType& later) {
  TIDINGS_RETURN_IF_ERROR(AvroResolver(/*reader_is_later=*/true).Run(later, earlier));
  return AvroResolver(/*reader_is_later=*/false).Run(earlier, later);
}

}  // namespace tidings
