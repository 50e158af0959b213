#include "client/cli/screen.h"

#include <absl/strings/str_split.h>
#include <poll.h>
#include <unistd.h>

#include "client/cli/terminal.h"
#include "client/cli/text.h"

namespace tidings::cli {

Screen::Screen(Interruption& interruption) : interruption_(interruption) {
  Print("\x1b[?1049h\x1b[?25l").IgnoreError();  // The alternate screen, without a cursor.
  termios modes{};
  if (tcgetattr(STDIN_FILENO, &modes) != 0) return;
  saved_ = modes;
  modes.c_lflag &= ~(ICANON | ECHO);
  modes.c_cc[VMIN] = 1;
  tcsetattr(STDIN_FILENO, TCSANOW, &modes);
  key_reader_ = std::thread([this] {
    char key = 0;
    while (interruption_.WaitFor(STDIN_FILENO, POLLIN) && read(STDIN_FILENO, &key, 1) == 1) {
      if (key == 'q') interruption_.Trigger();
    }
  });
}

Screen::~Screen() {
  interruption_.Trigger();
  if (saved_) {
    key_reader_.join();
    tcsetattr(STDIN_FILENO, TCSANOW, &*saved_);
  }
  Print("\x1b[?25h\x1b[?1049l").IgnoreError();
}

absl::Status Screen::Show(std::string_view lines) const {
  const TerminalSize size = OutputSize();
  std::vector<std::string> rows = absl::StrSplit(std::string(lines), '\n');
  if (size.rows > 0 && rows.size() > size.rows) rows.resize(size.rows);

  // Erasing row by row, rather than all first, does not flicker.
  std::string frame = "\x1b[H";
  for (const std::string& row : rows) {
    if (&row != &rows.front()) frame += '\n';
    frame += "\x1b[K" + (size.columns > 1 ? Shortened(row, size.columns - 1) : row);
  }
  return Print(frame + "\x1b[J");
}

}  // namespace tidings::cli
