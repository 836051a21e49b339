#include "pool/description.hpp"

#include "formats/json.hpp"
#include "postgres/quote.hpp"

namespace mayfly::pool {
namespace {

/// The entries of the ACL {0} as rows of (n, grantee, grantor, privileges), with roles as oids.
constexpr const char* acl_entries_sql = R"(
  SELECT n, e.grantee, e.grantor,
    substring(regexp_replace(item::text, '"[^"]*"', '', 'g') FROM '=([^/]*)/') AS privileges
  FROM unnest({0}) WITH ORDINALITY AS u (item, n),
    LATERAL (SELECT * FROM aclexplode(ARRAY[item]) LIMIT 1) e)";

/// Of the row {0} of pg_database, and the objects of the database {1}.
constexpr const char* digest_sql = R"(
  concat_ws(' ', {0}.datdba, {0}.datconnlimit, {0}.datacl,
    (SELECT sum(hashtextextended(part, 0)) FROM (
      SELECT concat(setrole, setconfig) FROM pg_db_role_setting WHERE setdatabase = {0}.oid
      UNION ALL SELECT description FROM pg_shdescription WHERE (objoid, classoid) = ({0}.oid, 1262)
      UNION ALL SELECT provider || label FROM pg_shseclabel WHERE (objoid, classoid) = ({0}.oid, 1262)
      UNION ALL SELECT concat(refobjid, deptype) FROM pg_shdepend
        WHERE (dbid, classid, objid) = (0, 1262, {0}.oid)) AS parts (part)),
    (SELECT sum(hashoidextended(objid, hashoidextended(refobjid, objsubid * 256 + deptype::int)))
     FROM pg_shdepend WHERE dbid = {1})))";

/// {0} is the entries of the database's ACL, and {1} its digest.
constexpr const char* describe_sql = R"(
  WITH d AS (SELECT tableoid, * FROM pg_database WHERE datname = $1),
    copy AS (SELECT * FROM pg_database WHERE datname = $2),
    settings AS (SELECT s.* FROM pg_db_role_setting s, d WHERE setdatabase = d.oid),
    own AS (SELECT p.* FROM pg_shdepend p, d WHERE (dbid, classid, objid) = (0, d.tableoid, d.oid)),
    objects AS (SELECT p.* FROM pg_shdepend p, copy WHERE dbid = copy.oid),
    roles AS (SELECT * FROM pg_authid WHERE oid IN (
      SELECT refobjid FROM own UNION SELECT refobjid FROM objects
      UNION SELECT setrole FROM settings UNION SELECT datdba FROM d))
  SELECT jsonb_build_object(
    'contents', jsonb_build_object(
      'database', to_jsonb(copy) || jsonb_build_object('datallowconn', false,
        'datistemplate', false, 'datdba', 10, 'datacl', NULL, 'datconnlimit', -1),
      'objects', (SELECT jsonb_build_object('class', array_agg(classid)::text,
        'object', array_agg(objid)::text, 'part', array_agg(objsubid)::text,
        'referred_class', array_agg(refclassid)::text, 'referred', array_agg(refobjid)::text,
        'type', array_agg(deptype)::text) FROM objects)),
    'properties', jsonb_build_object(
      'owner', d.datdba, 'limit', d.datconnlimit, 'acl', d.datacl::text, 'digest', {1},
      'acl_entries', (SELECT coalesce(jsonb_agg(e), '[]') FROM ({0}) e),
      'settings', (SELECT coalesce(jsonb_agg(s), '[]') FROM settings s),
      'comments', (SELECT coalesce(jsonb_agg(c), '[]') FROM pg_shdescription c
                   WHERE (classoid, objoid) = (d.tableoid, d.oid)),
      'labels', (SELECT coalesce(jsonb_agg(l), '[]') FROM pg_shseclabel l
                 WHERE (classoid, objoid) = (d.tableoid, d.oid)),
      'dependencies', (SELECT coalesce(jsonb_agg(p), '[]') FROM own p),
      'names', (SELECT coalesce(jsonb_object_agg(oid, rolname), '{{}}') FROM roles),
      'roles', (SELECT coalesce(jsonb_agg(r), '[]')::text FROM roles r),
      'members', (SELECT coalesce(jsonb_agg(jsonb_build_object('role', roleid::regrole::text,
          'member', member::regrole::text, 'admin', admin_option)), '[]')::text
        FROM pg_auth_members WHERE EXISTS (SELECT FROM roles WHERE oid IN (roleid, member)))))
  FROM d, copy)";

/// Brings back the missing roles of the properties {0}, and lists the grants of their memberships.
constexpr const char* restore_roles_sql = R"(
  WITH restored AS (
    INSERT INTO pg_authid
    SELECT * FROM jsonb_populate_recordset(NULL::pg_authid, ({0}::jsonb->>'roles')::jsonb) r
    WHERE NOT EXISTS (SELECT FROM pg_authid a WHERE a.oid = r.oid OR a.rolname = r.rolname)
    RETURNING quote_ident(rolname) AS name),
  present AS (TABLE restored UNION SELECT quote_ident(rolname) FROM pg_authid)
  SELECT concat('GRANT ', role, ' TO ', member, CASE WHEN admin THEN ' WITH ADMIN OPTION' END)
  FROM jsonb_to_recordset(({0}::jsonb->>'members')::jsonb) AS m (role text, member text, admin bool)
  WHERE (role IN (TABLE restored) OR member IN (TABLE restored))
    AND role IN (TABLE present) AND member IN (TABLE present))";

constexpr const char* new_oids_sql = R"(
  SELECT coalesce(jsonb_object_agg(key, oid), '{{}}')
  FROM jsonb_each_text({0}::jsonb->'names') JOIN pg_authid ON rolname = value
  WHERE oid <> key::oid)";

/// The columns of a database's own catalogs that hold roles, and their types.
constexpr const char* role_columns_sql = R"(
  SELECT relname, attname, atttypid::regtype FROM pg_class c JOIN pg_attribute ON attrelid = c.oid
  WHERE relnamespace = 'pg_catalog'::regnamespace AND relkind = 'r' AND NOT relisshared
    AND (atttypid = 'aclitem[]'::regtype OR attname ~ '(owner|^umuser|^defaclrole|^polroles)$'))";

/// SQL for the oid that the role `oid` has now.
std::string present_oid(const std::string& new_oids, const std::string& oid) {
  return fmt::format("coalesce(({0}::jsonb->>({1})::text)::oid, ({1})::oid)",
                     postgres::quote_literal(new_oids), oid);
}

/// SQL for the ACL that `entries` lists, with each role as it is now.
std::string present_acl(const std::string& new_oids, const std::string& entries) {
  const auto name = [&](const std::string& oid) {
    return fmt::format(
        R"(CASE WHEN {} <> 0 THEN '"' || replace(pg_get_userbyid({}), '"', '""') || '"' END)", oid,
        present_oid(new_oids, oid));
  };
  return fmt::format(
      "ARRAY(SELECT concat({}, '=', privileges, '/', {})::aclitem FROM ({}) e ORDER BY n)",
      name("grantee"), name("grantor"), entries);
}

std::string present_properties_sql(const std::string& new_oids, const std::string& properties) {
  const auto list = [&](const char* key, const char* column) {
    return fmt::format(
        "'{0}', (SELECT coalesce(jsonb_agg(r || jsonb_build_object('{1}', {2})), '[]') "
        "FROM jsonb_array_elements(p->'{0}') r)",
        key, column, present_oid(new_oids, fmt::format("r->>'{}'", column)));
  };
  return fmt::format(
      "SELECT p || jsonb_build_object('names', '{{}}'::jsonb, 'owner', {}, {}, {}, "
      "'acl', CASE WHEN p->>'acl' IS NOT NULL THEN {}::text END) FROM (SELECT {}::jsonb) AS d (p)",
      present_oid(new_oids, "p->>'owner'"), list("settings", "setrole"),
      list("dependencies", "refobjid"),
      present_acl(new_oids,
                  "SELECT * FROM jsonb_to_recordset(p->'acl_entries') "
                  "AS (n int, grantee oid, grantor oid, privileges text)"),
      properties);
}

}  // namespace

std::string shared_digest_sql(const std::string& row, const std::string& oid) {
  return fmt::format(digest_sql, row, oid);
}

std::string describe_database(postgres::Connection& admin, const std::string& name,
                              const std::string& copy) {
  const postgres::Rows rows =
      admin.query(fmt::format(describe_sql, fmt::format(acl_entries_sql, "d.datacl"),
                              shared_digest_sql("d", "copy.oid")),
                  {name, copy.empty() ? name : copy});
  if (rows.empty()) {
    throw Error("the fixtures dropped or renamed the database {}; pass its new name to --database",
                name);
  }
  return rows[0][0];
}

Description::Description(const std::string& json) {
  const formats::Json parsed = formats::parse_json(json);
  const formats::Json* all = parsed.find("properties");
  if (all == nullptr) throw Error("the snapshot is of another version; use --no-cache");
  contents = postgres::quote_literal(parsed.find("contents")->line());
  properties_and_roles = postgres::quote_literal(all->line());
  formats::Json::Object usual = *all->get<formats::Json::Object>();
  std::erase_if(usual, [](const auto& member) {
    return member.first == "roles" || member.first == "members" || member.first == "acl_entries";
  });
  properties = postgres::quote_literal(formats::Json(std::move(usual)).line());
}

RoleMatch::RoleMatch(postgres::Connection& admin, const Description& description) {
  for (const auto& grant :
       admin.query(fmt::format(restore_roles_sql, description.properties_and_roles)))
    admin.query(grant[0]);
  new_oids_ = admin.query_value(fmt::format(new_oids_sql, description.properties_and_roles));
  properties_ = postgres::quote_literal(
      admin.query_value(present_properties_sql(new_oids_, description.properties_and_roles)));
}

void RoleMatch::apply(postgres::Connection inside) const {
  const auto moved = [&](const std::string& oid) {
    return fmt::format("{} <> {}", present_oid(new_oids_, oid), oid);
  };
  std::string sql = fmt::format(
      "UPDATE pg_shdepend SET refobjid = {} WHERE {} AND dbid = "
      "(SELECT oid FROM pg_database WHERE datname = current_database());",
      present_oid(new_oids_, "refobjid"), moved("refobjid"));
  for (const auto& row : inside.query(role_columns_sql)) {
    const std::string& column = row[1];
    std::string value = present_oid(new_oids_, column);
    std::string condition = moved(column);
    if (row[2] == "oid[]") {
      value =
          fmt::format("ARRAY(SELECT {} FROM unnest({}) r)", present_oid(new_oids_, "r"), column);
      condition = fmt::format("{} <> {}", value, column);
    } else if (row[2] == "aclitem[]") {
      const std::string entries = fmt::format(acl_entries_sql, column);
      value = present_acl(new_oids_, entries);
      condition = fmt::format("{} IS NOT NULL AND EXISTS (SELECT FROM ({}) e WHERE {} OR {})",
                              column, entries, moved("grantee"), moved("grantor"));
    }
    sql += fmt::format("UPDATE {} SET {} = {} WHERE {};", row[0], column, value, condition);
  }
  inside.query("SET jit = off;" + sql);
}

}  // namespace mayfly::pool
