#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "results/statistics.hpp"

// A report before it has a format. All its text is plain: each renderer escapes it.

namespace mayfly::results {

struct Paragraph {
  std::string text;
  bool is_note = false;  ///< On the method, so it can be set fainter.
};

struct List {
  std::vector<std::string> items;
};

/// To be copied and run.
struct Code {
  std::string text;
};

struct Table {
  enum class Kind { text, code, number };
  struct Column {
    std::string title;
    Kind kind = Kind::number;
  };
  struct Cell {
    Cell(std::string content, std::optional<Verdict> colour = {})
        : text(std::move(content)), verdict(colour) {}
    std::string text;
    std::optional<Verdict> verdict;
  };
  std::vector<Column> columns;
  std::vector<std::vector<Cell>> rows;
};

/// Mean seconds by phase, with every trial as a point.
struct PhaseChart {
  struct Bar {
    std::string label;
    double startup = 0;
    double run = 0;
    double teardown = 0;
    std::vector<double> trials;
  };
  std::vector<Bar> bars;
};

struct IntervalChart {
  struct Row {
    std::string label;
    std::string detail;
    Speedup speedup;
    Verdict verdict = Verdict::inconclusive;
    std::optional<double> by_storage;  ///< The factor that the file calls give, if they decided.
  };
  std::vector<Row> rows;
};

/// The time that a new server saves over a running cluster, by the length of the suite.
struct BreakEvenChart {
  std::string baseline;
  double speedup = 0;  ///< Above 1.
  double first_cost = 0;
  double cached_cost = 0;  ///< 0 for none.
};

/// The parts of one run, as shares of its total.
struct ShareChart {
  enum class Owner { mayfly, tests, database };
  struct Bar {
    std::string label;
    double share = 0;
    Owner owner = Owner::database;
  };
  std::vector<Bar> bars;
};

/// Charts repeat what a table says, so a renderer may leave them out.
using Block = std::variant<Paragraph, List, Code, Table, PhaseChart, IntervalChart, BreakEvenChart,
                           ShareChart>;

struct Section {
  enum class Rank {
    main,
    detail,  ///< May be folded.
    record,  ///< May be folded, and is not for the terminal.
  };
  std::string title;
  std::vector<Block> blocks;
  Rank rank = Rank::main;
};

struct Document {
  std::string subject;  ///< What was measured.
  std::string context;  ///< On what.
  /// Its title is the answer in one sentence. It comes first on a page, and last on a terminal.
  Section verdict;
  std::vector<Section> sections;
};

}  // namespace mayfly::results
