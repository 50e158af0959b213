#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace tidings::cli {

// Text in aligned columns. Cells may hold anything: they are made printable.
class Table {
 public:
  struct Column {
    std::string_view heading;  // If the first is empty, there is no row of headings.
    bool right_aligned = false;
  };

  explicit Table(std::vector<Column> columns);

  // Requires a cell for each column.
  void Add(std::vector<std::string> cells);

  // Cuts lines that are wider than `max_width`, unless that is 0.
  std::string Render(std::size_t max_width = 0) const;

 private:
  std::vector<Column> columns_;
  std::vector<std::size_t> widths_;
  std::vector<std::vector<std::string>> rows_;
};

// A table of names and values, without headings.
inline Table TwoColumns() { return Table({{.heading = ""}, {.heading = ""}}); }

}  // namespace tidings::cli
