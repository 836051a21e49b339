#include "cli/commands/all.hpp"
#include "support/project.hpp"

namespace mayfly::testing {
namespace {

struct Manual : Project {
  /// Writes `mayfly generate KIND` to a file of that name, unless `reader` is missing.
  [[nodiscard]] bool generate(const std::string& kind, const std::string& reader) const {
    if (!find_program(reader, environment)) {
      say_skipped(reader + " is not installed");
      return false;
    }
    write("generated." + kind, mayfly({"generate", kind}).output);
    write("seed one.sql", "");
    return true;
  }
};

TEST_CASE_FIXTURE(Manual, "the manual page renders cleanly, with every command and option") {
  if (!generate("man", "groff")) return;
  const Outcome page = run({"groff", "-man", "-ww", "-Tascii", "-P-cbou", "generated.man"});
  CHECK(page.errors == "");
  for (const auto& command : cli::all_commands()) {
    CHECK_CONTAINS(page.output, command.name + " [options]");
    for (const auto& option : command.options) CHECK_CONTAINS(page.output, "--" + option.name);
  }
}

TEST_CASE_FIXTURE(Manual, "bash completes commands, options, choices and files") {
  if (!generate("bash", "bash")) return;
  const auto complete = [&](const std::string& words) {
    return shell("source generated.bash; COMP_WORDS=(mayfly " + words + R"sh()
        COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        _mayfly mayfly "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[*]}")sh")
        .output;
  };
  CHECK(complete("sta") == "start status\n");
  CHECK(complete("start --idle") == "--idle-timeout\n");
  CHECK(complete("run --storage ''") == "tmpfs disk auto\n");
  CHECK(complete("run --storage = t") == "tmpfs\n");
  CHECK(complete("run --fixture se") == "seed one.sql\n");
  CHECK(complete("run --port ''") == "\n");
  CHECK(complete("cache c") == "clear\n");
  CHECK_CONTAINS(complete("exec -- mayfl"), "mayfly");
  CHECK(complete("run -- psql --sto") == "\n");
}

TEST_CASE_FIXTURE(Manual, "fish completes options and choices") {
  if (!generate("fish", "fish")) return;
  environment["HOME"] = path();
  const auto complete = [&](const std::string& line) {
    return run({"fish", "-Nc", "source generated.fish; complete -C '" + line + "' | cut -f1"})
        .output;
  };
  CHECK(complete("mayfly start --idle") == "--idle-timeout\n");
  CHECK(complete("mayfly run --storage tm") == "tmpfs\n");
}

TEST_CASE_FIXTURE(Manual, "zsh completes options and choices") {
  if (!generate("zsh", "zsh")) return;
  fs::rename(path() / "generated.zsh", path() / "_mayfly");
  // Completion needs a terminal. The function stands in for mayfly and records the line.
  write("type", R"sh(
      zmodload zsh/zpty; zpty typist zsh -fi
      zpty -w typist 'fpath+=$PWD; autoload compinit; compinit -u -D; mayfly() {echo $@ >line}'
      zpty -w typist $'mayfly star\t--idle\t5 --storage tm\t; exit'
      zpty -r typist >/dev/null)sh");
  CHECK(run({"timeout", "60", "zsh", "-f", "type"}).errors == "");
  CHECK(try_read_file(path() / "line").value_or("") == "start --idle-timeout=5 --storage tmpfs\n");
}

}  // namespace
}  // namespace mayfly::testing
