#include <array>
#include <random>

#include "cli/config/fixture_keys.hpp"
#include "fixture/plan.hpp"
#include "fixture/rows/rows.hpp"
#include "support/project.hpp"
#include "support/sandboxes.hpp"

namespace mayfly::testing {
namespace {

/// One server for a test, and empty tables for each load.
class Loader : public TempFolder {
 public:
  std::string schema = "create table t (id int primary key, name text, born date, price numeric)";

  /// Loads one file, with the keys of its step. Returns what `query` finds, or the message.
  std::string load(const std::string& name, std::string_view content, const std::string& keys = "",
                   const std::string& query = "table t") {
    return load_folder({{name, std::string(content)}}, keys, query, name);
  }

  std::string load_folder(const std::map<std::string, std::string>& files, const std::string& keys,
                          const std::string& query, const std::string& only = "") {
    remove_tree(path() / "rows");
    for (const auto& [name, content] : files) write("rows/" + name, content);
    connection_.query(
        "drop schema if exists other cascade; drop schema public cascade; create schema public;" +
        schema);
    try {
      const formats::YamlFile step(fmt::format("{{path: 'rows/{}', {}}}", only, keys),
                                   path() / "mayfly.yaml");
      fixture::load_rows(
          fixture::plan_fixtures({cli::read_fixture(step, step.documents().at(0))}).steps.at(0),
          sandbox_.endpoint());
    } catch (const Error& error) {
      return replace_all(error.what(), path().string() + "/rows/", "");
    }
    std::vector<std::string> lines;
    for (const auto& row : connection_.query(query)) lines.push_back(join(row, "|"));
    return join(lines, "\n");
  }

 private:
  sandbox::Sandbox sandbox_{seeded_with("select")};
  postgres::Connection connection_{sandbox_.endpoint()};
};

TEST_CASE_FIXTURE(Loader, "CSV as people save it gives the clean file's rows") {
  const std::string clean =
      "id,name,born,price\n1,Zoë,1990-04-23,1234.50\n2,\"a, b\",2001-03-04,-0.25\n";
  for (const std::string& saved : std::vector<std::string>{
           clean,
           "\xEF\xBB\xBF" + replace_all(clean, "\n", "\r\n"),
           replace_all(clean, "\n", "\r"),
           replace_all(clean, "\n2", "\r\n\n  \n,,,\n2"),
           replace_all(clean, "\n", ",\n"),
           "People, by id\nExported by \"me\"\n\n" + clean,
           "sep=;\nid;name;born;price\n1;Zoë;23.04.1990;1.234,50\n2;a, b;04.03.2001;-0,25",
           " Price |BORN|Name|ID\n1,234.50|4/23/1990|Zoë|1\n\u22120.25|3/4/2001|a, b|2.0\n",
           ("id\tname\tborn\tprice\n1\tZoë\t23 Apr 1990\t1\u00A0234,50\n"
            "2\ta, b\t2001/03/04\t-0,25\n"),
           ("id, name, born, price\n1, Zoë, 19900423, 1234.50\n"
            "2, \"a, b\", \"March 4, 2001\", -0.25\n"),
           "Nr,Person,Birthday,Cost" + clean.substr(clean.find('\n')),
       }) {
    CAPTURE(saved);
    CHECK(load("t.csv", saved) == "1|Zoë|1990-04-23|1234.50\n2|a, b|2001-03-04|-0.25");
  }
}

TEST_CASE_FIXTURE(Loader, "what is ambiguous names its cause, and its key settles it") {
  const std::vector<std::array<std::string, 4>> cases{
      {"id,born\n1,04/03/2001\n", "t.csv:2: column born: '04/03/2001' could be day first",
       "date_order: dmy", "1||2001-03-04|"},
      {"id,born\n1,04/03/01\n", "t.csv:2: column born: '04/03/01' has no four-digit year",
       "date_order: ymd", "1||2004-03-01|"},
      {"id,born\n1,4-Mar-01\n", "no four-digit year", "date_order: dmy", "1||2001-03-04|"},
      {"id;price\n1;1,234\n", "t.csv:2: column price: '1,234' could be 1234 or 1.234",
       "decimal: comma", "1|||1.234"},
      {"id;price\n1;1.234\n", "t.csv:2: column price: '1.234' could be 1.234 or 1234",
       "decimal: point", "1|||1.234"},
      {"id,name\n25.000,a\n", "t.csv:2: column id: '25.000' could be", "decimal: comma",
       "25000|a||"},
      {"id,name\n1,Zo\xEB\n", "t.csv:2: invalid byte sequence", "encoding: win1252", "1|Zoë||"},
      {std::string("\xFF\xFEi\0d\0\n\0007\0", 10), "t.csv:1: a NUL byte", "encoding: utf-16",
       "7|||"},
      {"1,a,2001-01-01,2\n", "t.csv:1: no heading names a column", "header: false",
       "1|a|2001-01-01|2"},
      {"2,b\nid,name\n1,a\n", "t.csv:1: this row looks like data", "header: true", "1|a||"},
      {"id,born\n1,Sun 04/03/2001\n", "could be day first", "date_order: dmy", "1||2001-03-04|"},
      {"id,nmae\n1,a\n", "t.csv:1: t has no column 'nmae'; did you mean 'name'?",
       "columns: [id, ~]", "1|||"},
      {"id,price\n1,NULL\n", "t.csv:2: column price: invalid input", "null: NULL", "1|||"},
      {"id\tname\tprice\n1\ta\\tb\t\\N\n", "t.csv:2: column price: the file has \\N",
       "escapes: true", "1|a\tb||"},
      {"id:name\n1:a\n", "t.csv:1: the row has 1 fields for 4 columns", "delimiter: ':'", "1|a||"},
      {"Nr,Cost price,Birthday,Full name\n1,2,,a\n", "'Cost price' stands where the table has name",
       "columns: [id, price, born, name]", "1|a||2"},
  };
  for (const auto& [content, cause, key, rows] : cases) {
    const std::string message = load("t.csv", content);
    CHECK_CONTAINS(message, cause);
    CHECK_CONTAINS(message, "`" + key.substr(0, key.find(':') + 1));
    CHECK(load("t.csv", content, key) == rows);
  }
}

TEST_CASE_FIXTURE(Loader, "a later value settles a column, and a contrary one is an error") {
  CHECK(load("t.csv", "id;born;price\n1;04/03/2001;1.234\n2;03/31/2001;2,5\n") ==
        "1||2001-04-03|1234\n2||2001-03-31|2.5");
  CHECK(load("t.csv", "id,price\n1,1.234\n") == "1|||1.234");
  CHECK(load("t.csv", "id;price\n1.0;1.234\n") == "1|||1.234");
  CHECK(load("t.yml", "- {id: 1.000, price: 1.234}") == "1|||1.234");
  CHECK_CONTAINS(load("t.csv", "price,id\n1.234,\"2,0\"\n"),
                 "t.csv:2: column price: '1.234' could be");
  CHECK_CONTAINS(load("t.csv", "id,born\n1,31/01/2001\n2,01/31/2001\n"), "t.csv:3: column born");
  CHECK_CONTAINS(load("t.csv", "id,price\n1,1.25\n2,\"2,5\"\n"), "t.csv:3: column price");
  CHECK_CONTAINS(load("t.csv", "id,born\n1,36954\n"), "t.csv:2: column born: '36954' is a number");
  CHECK_CONTAINS(load("t.csv", "id\n1.5\n"), "t.csv:2: column id");
}

TEST_CASE_FIXTURE(Loader, "no row that the table could hold is passed over") {
  schema = "create table t (a text, b text)";
  const std::string rows = "select a, b, num_nulls(a, b) from t";
  CHECK(load("t.csv", "a,b\nx,y\n\"\",\"\"\n\nz,w\n", "", rows) == "x|y|0\n||0\nz|w|0");
  CHECK_CONTAINS(load("t.csv", "a,b\nx,y\n,\n"), "t.csv:3: this row is empty");
  CHECK(load("t.csv", "a,b\nx,y\n,\n\n", "empty_rows: true", rows) == "x|y|0\n||2");
  CHECK(load("t.csv", "a,b\nx,y\n,\n", "empty_rows: false", rows) == "x|y|0");
  CHECK(load("t.tsv", "a\tb\n\t\n", "escapes: true", rows) == "||0");
  CHECK_CONTAINS(load("t.csv", "a\nx\n\ny\n"), "t.csv:3: this row is empty");

  for (const char* keys : {"", "header: true"}) {
    CHECK_CONTAINS(load("t.csv", "x,y\na,b\nz,w\n", keys), "t.csv:1: this row looks like data");
    CHECK_CONTAINS(load("t.csv", "x\ny\na\nz\n", keys), "set `header: 3`");
    CHECK_CONTAINS(load("t.csv", "x,\na,b\nz,w\n", keys), "t.csv:1: this row looks like data");
  }
  CHECK(load("t.csv", "x,y\na,b\nz,w\n", "header: 2") == "z|w");
  CHECK(load("t.csv", "x,y\na,b\nz,w\n", "header: 1") == "a|b\nz|w");
  CHECK(load("t.csv", "sep=,\nx,y\na,b\n", "header: false") == "x|y\na|b");
  CHECK(load("t.csv", "Title,\n,\na,b\nz,w\n") == "z|w");
  CHECK(load("t.csv", "Title\na,b\nz,w\n") == "z|w");

  schema = "create table t (size int, is_admin text)";
  for (const char* text : {"NA,x\n1,y\n", "-infinity,x\n", ",admin\n"})
    CHECK_CONTAINS(load("t.csv", text, "columns: [size, is_admin]"), "this row may be data");
}

TEST_CASE_FIXTURE(Loader, "a date in an array, a range or a row needs the same proof") {
  schema = R"(create domain day as date; create type visit as (who text, at date);
      create table t (a day[], r daterange, rs tsrange[], v visit, b bytea[], s text[]))";
  for (const char* text :
       {"- {a: [04/03/2001]}", "- {a: '{{04/03/2001}}'}", "- {r: '[04/03/2001,)'}",
        "- {rs: ['[04/03/2001 10:00,)']}", "- {v: '(me,04/03/2001)'}"}) {
    CHECK_CONTAINS(load("t.yml", text), "'04/03/2001");
    CHECK_CONTAINS(load("t.yml", text, "date_order: dmy"), "2001-03-04");
  }
  CHECK_CONTAINS(load("t.yml", "- {a: [4-Mar-01]}"), "no four-digit year");
  CHECK(load("t.yml", "- {a: [04/03/2001, ~, 'March 5, 2001']}\n- {a: '{2001-01-02, 31.01.2001}'}",
             "", "select a from t") == "{2001-03-04,NULL,2001-03-05}\n{2001-01-02,2001-01-31}");
  CHECK(load("t.yml", "- {b: [0x00ff], s: [04/03/2001, 0x00]}", "", "select b[1], s from t") ==
        "\\x00ff|{04/03/2001,0x00}");
}

TEST_CASE_FIXTURE(Loader, "a number in a list is read as one in a column is") {
  schema = "create table t (n numeric[], i int[]); create table u ()";
  CHECK(load("t.yml", "- {n: [1.234, ~, 5], i: [2.0, 1e3]}") == "{1.234,NULL,5}|{2,1000}");
  CHECK(load("t.yml", "- {n: ['1.234']}\n- {n: ['2,5']}") == "{1234}|\n{2.5}|");
  CHECK(load("t.yml", "- {n: [1.234], i: '{1,234}'}", "decimal: comma") == "{1234}|{1,234}");
  CHECK_CONTAINS(load("t.yml", "- {i: ['1,000']}"), "t.yml:1: column i: '1,000' could be");
  CHECK_CONTAINS(load("t.yml", "u: {}"), "t.yml:1: this could be a row of t");
}

TEST_CASE_FIXTURE(Loader, "sequences move for a partition's rows, and through a domain") {
  schema = R"(create sequence s; create domain code as int default nextval('s');
      create table t (id int generated by default as identity, n serial, c code, k int) partition by list (k);
      create table mid partition of t default partition by list (k);
      create table leaf (id int not null, n int not null, c code, k int);
      alter table mid attach partition leaf default)";
  for (const char* file : {"t.csv", "mid.csv", "leaf.csv"})
    CHECK(load(file, "id,n,c\n5,6,7\n", "", "insert into t default values returning id, n, c") ==
          "6|7|8");
}

TEST_CASE_FIXTURE(Loader, "a broken file is named with its line") {
  CHECK_CONTAINS(load("t.csv", "id,name\n1,\"a\n2,b\n"), "t.csv:2: the quote that opens field 2");
  CHECK_CONTAINS(load("t.csv", "id,name\n1,\"a\"b\n"), "t.csv:2: field 2 goes on");
  CHECK_CONTAINS(load("t.csv", "id,name\n1,a,b\n"), "t.csv:2: field 3 has no column");
  CHECK_CONTAINS(load("t.csv", "id,name\n1,a\n2\n"), "t.csv:3: column name");
  CHECK_CONTAINS(load("t.csv", "```csv\nid,name\n1,a\n```\n"), "t.csv:4: remove the ```");
  CHECK_CONTAINS(load("t.csv", "name,id,price\na,1,2\nTotal,,2\n"),
                 "t.csv:3: the last row looks like");
  CHECK_CONTAINS(load("t.csv", "id,ID\n1,2\n"), "two fields go to the column id");
  CHECK_CONTAINS(load("t.csv", ""), "t.csv: the file is empty");
  CHECK_CONTAINS(load("tt.csv", "id\n"), "no table 'tt'; did you mean 't'?");
  CHECK_CONTAINS(load("t.yml", "- id: 1\n  nmae: a\n"), "t.yml:2: t has no column 'nmae'");
  CHECK_CONTAINS(load("t.yml", "- id: 1\n- 5\n"), "t.yml:2: a row of t");
  CHECK_CONTAINS(load("t.yml", "- id: 1\n  name: Zo\xEB\n"), "t.yml:2: bytes that are not UTF-8");
}

TEST_CASE_FIXTURE(Loader, "a row that breaks a constraint is named by file, line and column") {
  schema = R"(create table p (id uuid primary key);
      create table t (id int unique, name text not null, price int check (price > 0), p uuid references p,
                      late int unique deferrable initially deferred))";
  const std::string top = "Title\n\nid,name,price,p,late\n1,\"two\nlines\",1,,1\n\n";
  CHECK_CONTAINS(load("t.csv", top + "x,a,1,,\n"), "t.csv:7: column id: invalid input");
  CHECK_CONTAINS(load("t.csv", top + "1,a,1,,\n3,a,1,,\n"), "t.csv:7: column id: duplicate key");
  CHECK_CONTAINS(load("t.csv", top + "2,,1,,\n"), "t.csv:7: column name: null value");
  CHECK_CONTAINS(load("t.csv", top + "2,a,0,,\n"), "t.csv:7: column price: new row");
  CHECK_CONTAINS(load("t.csv", top + "2,a,1," + std::string(32, 'A') + ",\n"),
                 "t.csv:7: column p: insert");
  CHECK_CONTAINS(load("t.csv", top + "2,a,1,,01\n"), "t.csv:4: column late: duplicate key");
  CHECK_CONTAINS(load("t.yml", "- {id: 1, name: a}\n- id: 2\n  name: b\n  price: -1\n"),
                 "t.yml:4: column price");
}

TEST_CASE_FIXTURE(Loader, "the column's type decides what a value means") {
  schema =
      R"(create domain code as text; create table t (a code, b text, c varchar, d bool, e int, f bytea, g text, h text))";
  const std::string rows = "NO|007|1e3|f|1000|\\x00ff|0x00ff|04/03/2001";
  CHECK(load("t.yml",
             "- {a: NO, b: 007, c: 1e3, d: NO, e: 1e3, f: 0x00ff, g: 0x00ff, h: 04/03/2001}") ==
        rows);
  CHECK(load("t.csv", "a,b,c,d,e,f,g,h\nNO,007,1e3,NO,1e3,0x00ff,0x00ff,04/03/2001") == rows);
  const std::string nulls = "select a is null, b is null, c, e is null from t";
  CHECK(load("t.csv", "a,b,c,e\n,\"\", x ,\"\"\n", "", nulls) == "t|f| x |t");
  CHECK(load("t.yml", "- {a: ~, b: '', c: 'null', e: null}", "", nulls) == "t|f|null|t");
}

TEST_CASE_FIXTURE(Loader, "nested YAML becomes JSON, an array or bytes") {
  schema = "create table t (j jsonb, a text[], m int[], js json[], b bytea)";
  CHECK(
      load("t.yml", R"(- j: {n: 1.50, s: "1", z: 007, no: NO, t: true, x: ~, l: ["a\"\n"]}
  a: ['x,"y', ~, 'NULL']
  m: [[1, 2], [3, 4]]
  js: [{a: 1}, [2]]
  b: !!binary AP8=)",
           "", "select j, a[1], a[2] is null, a[3], m, js[1], js[2], b from t") ==
      R"({"l": ["a\"\n"], "n": 1.50, "s": "1", "t": true, "x": null, "z": "007", "no": "NO"}|x,"y|t|NULL|{{1,2},{3,4}}|{"a":1}|[2]|\x00ff)");
}

TEST_CASE_FIXTURE(Loader, "YAML rows come as a list, under labels, or under tables") {
  for (const char* text :
       {"- {id: 1, name: a}\n- {id: 2, name: a}", "- {id: 1, name: a}\n---\n- {id: 2, name: a}",
        "DEFAULTS: &d {name: a}\nt: {<<: *d, id: 1}\ntwo: {id: 2, <<: *d}",
        "t: [{id: 1, name: a}, {id: 2, name: a}]",
        "public.t: {one: {id: 1, name: a}, two: {ID: 2, name: a}}"}) {
    CHECK(load("t.yaml", text) == "1|a||\n2|a||");
  }
  CHECK_CONTAINS(load("all.yml", "t: [{id: 1}]\ntt: []"), "all.yml:2: there is no table 'tt'");
}

TEST_CASE_FIXTURE(Loader, "a template is refused by name") {
  CHECK_CONTAINS(load("t.yml", "- id: 1\n  name: \"<%= name %>\""),
                 "t.yml:2: this is an ERB template");
  CHECK_CONTAINS(load("t.yml", "- id: 1\n  name: user{{ $i }}"), "t.yml:2: this is a Go template");
  CHECK_CONTAINS(load("t.yml", "- id: 1\n  name: {{ name }}"), "t.yml:2: this is a template");
  CHECK_CONTAINS(load("t.yml", "- id: 1\n  name: RAW=NOW()"), "(RAW=)");
  CHECK(load("t.yml", "- {id: 1, name: 'Hi {{name}}'}") == "1|Hi {{name}}||");
  CHECK(load("t.yml", "- {id: 1, name: '<%= a %>'}", "literal: true") == "1|<%= a %>||");
}

TEST_CASE_FIXTURE(Loader, "identity columns take given values, and sequences move past them") {
  schema = R"(create sequence shared; create domain mark as text default 'd';
      create table t (id int generated always as identity primary key, s bigint default nextval('shared'),
        down int generated by default as identity (increment -1), name text default 'x', m mark,
        twice int generated always as (id * 2) stored))";
  const std::string next =
      "insert into t default values; select id, s, down, name, m, twice from t";
  CHECK(load("t.csv", "id,s,down,twice\n7,20,-5,14\n", "", next) ==
        "7|20|-5|x|d|14\n8|21|-6|x|d|16");
  CHECK(load("t.yml", "- {name: ~, m: a}\n- {id: 1}\n- {}", "", next) ==
        "2|1|-1||a|4\n1|2|-2|x|d|2\n3|3|-3|x|d|6\n4|4|-4|x|d|8");
}

TEST_CASE_FIXTURE(Loader, "tables load in foreign-key order, cycles included") {
  schema = R"(create schema other; create table other."Z z" (id int primary key);
      create table a (id int primary key, b int not null, z int references other."Z z") partition by range (id);
      create table a1 partition of a default;
      create table b (id int primary key, a int not null references a, up int references b);
      alter table a add foreign key (b) references b)";
  std::map<std::string, std::string> files{{"01_a.csv", "id,b,z\n1,2,3\n"},
                                           {"b.yml", "- {id: 2, a: 1, up: 4}\n- {id: 4, a: 1}"},
                                           {"other.z_z.tsv", "id\n3\n"}};
  const std::string query =
      "select count(*), (select bool_or(condeferrable or not convalidated) from pg_constraint), "
      "(select bool_or(tgdeferrable) from pg_trigger) from a, b";
  CHECK(load_folder(files, "", query) == "2|f|f");
  files["b.yml"] += "\n- {id: 5, a: 9}";
  CHECK_CONTAINS(load_folder(files, "", query), "b.yml:3: column a: insert or update");
  files["01_a.csv"] += "9,8,3\n";
  CHECK_CONTAINS(load_folder(files, "", query), "01_a.csv:3: column b: insert or update");
}

TEST_CASE_FIXTURE(Loader, "any text arrives as it is") {
  std::mt19937 random(5);
  const std::vector<std::string> parts{"\"",  ",", "\n", "\r", "\t", "\\", "\\N",
                                       "\\.", " ", "é",  "'",  ";",  "0",  "a"};
  std::string csv = "id,name\n";
  std::vector<std::string> expected;
  for (int id = 0; id < 2000; ++id) {
    std::string& text = expected.emplace_back();
    for (size_t count = id == 9 ? 200000 : random() % 8; count > 0; --count)
      text += parts[random() % parts.size()];
    csv += fmt::format("{},\"{}\"\n", id, replace_all(text, "\"", "\"\""));
  }
  const bool is_same =
      load("t.csv", csv, "", "select name from t order by id") == join(expected, "\n");
  CHECK(is_same);
}

TEST_CASE_FIXTURE(Loader, "bytes that only glibc takes for UTF-8 are refused with their line") {
  CHECK_CONTAINS(load("t.yml", "- id: 1\n- {id: 2, name: \xF9\x9B\xAC\xAE\xA9}"),
                 "t.yml:2: invalid byte sequence");
}

}  // namespace
}  // namespace mayfly::testing
