#include <fcntl.h>

#include "base/strings.hpp"
#include "bench/workload.hpp"
#include "os/children.hpp"
#include "os/process/foreground.hpp"
#include "os/signals.hpp"

namespace mayfly::bench {
namespace {

constexpr std::uint64_t shown_bytes = 1 << 20;

class UserCommand : public Workload {
 public:
  UserCommand(std::vector<std::string> words, Notify notify)
      : words_(std::move(words)), notify_(std::move(notify)) {}

  [[nodiscard]] results::WorkloadFacts facts() const override {
    return {results::suite_workload, shell_join(words_)};
  }

  results::Trial run(const Target& target, results::Details* /*details*/) const override {
    const Fd nothing = open_file("/dev/null", O_RDONLY);
    const Fd output = memory_file();
    fcntl(output.get(), F_SETFL, O_APPEND);
    const Stopwatch watch;
    const CommandResult result = run_command({.arguments = words_,
                                              .environment = target.environment,
                                              .input = nothing.get(),
                                              .output = output.get(),
                                              .errors = output.get()});
    const double seconds = watch.seconds();
    // What the command left running would slow the next trial.
    end_strays(Strays::in_session);
    if (result.status.ok() && result.signal == 0) return {.run = seconds};

    if (const std::string text = read_tail(output.get(), shown_bytes); !text.empty()) {
      notify_(fmt::format("{} output:\n{}",
                          text.size() < shown_bytes ? "the command's" : "the end of the command's",
                          last_lines(replace_all(text, "\r\n", "\n"), SIZE_MAX)));
    }
    if (result.signal != 0) throw Interrupted{result.signal};
    throw CommandFailed(result.status);
  }

 private:
  std::vector<std::string> words_;
  Notify notify_;
};

}  // namespace

std::unique_ptr<Workload> command_workload(std::vector<std::string> words, Notify notify) {
  return std::make_unique<UserCommand>(std::move(words), std::move(notify));
}

}  // namespace mayfly::bench
