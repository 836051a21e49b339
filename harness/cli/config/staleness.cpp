#include "cli/config/staleness.hpp"

#include <limits>

#include "base/strings.hpp"
#include "cli/config/client_variables.hpp"
#include "formats/pairs.hpp"
#include "snapshot/encoding.hpp"

namespace mayfly::cli {
namespace {

Environment options_outside_key(const Config& config) {
  const sandbox::RunOptions& run = config.sandbox.run;
  return {{"--connect-as", run.connect_as},
          {"--durable", fmt::format("{}", run.durable)},
          {"--env", formats::pack_pairs(config.sandbox.spec.extra_variables)},
          {"--extension", join(config.extensions, " ")},
          {"--full-copy", fmt::format("{}", run.full_copy)},
          {"--gateway", fmt::format("{}", run.gateway)},
          {"--listen", run.network.listen},
          {"--log", config.log.empty() || config.log == "-"
                        ? config.log
                        : fs::absolute(config.log).lexically_normal()},
          {"--password", run.password},
          {"--port", std::to_string(run.network.port)},
          {"--socket", fmt::format("{}", run.network.socket_only)},
          {"--storage", sandbox::storage_name(run.storage.storage)}};
}

}  // namespace

service::ServiceRecord make_record(const sandbox::Sandbox& sandbox, const ConfigFlags& flags,
                                   const Config& config) {
  return {.variables = client_variables(sandbox, config),
          .endpoint = sandbox.endpoint(),
          .installation = sandbox.cluster().installation,
          .version = sandbox.server_version(),
          .storage = sandbox::storage_name(sandbox.place().storage),
          .folder = sandbox.cluster().folder,
          .started = std::time(nullptr),
          .origin = {.flags = flags.pack(),
                     .postgres = config.wanted_postgres,
                     .options = options_outside_key(config),
                     .key = sandbox.key(),
                     .provenance = snapshot::encode_provenance(sandbox.manifest().provenance)}};
}

std::string identity_of(const Config& config) {
  return builder::make_recipe(config.sandbox.spec, config.sandbox.run.cache).key() +
         formats::pack_pairs(options_outside_key(config));
}

std::optional<std::string> why_unfit(const service::ServiceRecord& record, const Config& config,
                                     Strictness strictness) {
  const service::Origin& origin = record.origin;
  if (origin.key.empty()) return "an older mayfly started it";
  for (const auto& [flag, value] : options_outside_key(config)) {
    if (!origin.options.contains(flag) || origin.options.at(flag) != value)
      return flag + " differs";
  }
  builder::SnapshotSpec spec = config.sandbox.spec;
  // The same words may find another installation, or none, on this process's PATH.
  if (config.wanted_postgres == origin.postgres) spec.postgres = record.installation.bin;
  const builder::Recipe recipe = builder::make_recipe(spec, config.sandbox.run.cache);
  snapshot::Provenance provenance;
  try {
    provenance = snapshot::decode_provenance(origin.provenance);
  } catch (const snapshot::DamagedSnapshot&) {
    return "another version of mayfly started it";
  }
  if (recipe.key() != origin.key) return builder::difference(provenance, recipe).text;

  const bool like_new = strictness == Strictness::like_new;
  if (like_new && !config.use_cache) return "--no-cache loads the fixtures every time";
  if (like_new && !provenance.is_complete) return "what its fixtures read is not known";
  if (const auto change =
          like_new ? builder::changed_environment(provenance, recipe) : std::nullopt)
    return change->text;
  const Seconds max_age = like_new ? config.sandbox.run.cache.max_age
                                   : Seconds(std::numeric_limits<double>::infinity());
  if (const auto change = builder::staleness(provenance, recipe, max_age)) return change->text;
  return std::nullopt;
}

std::optional<std::string> why_stale(const service::ServiceRecord& record) {
  try {
    return why_unfit(record, ConfigFlags::unpack(record.origin.flags).read(),
                     Strictness::known_changes);
  } catch (const Error& error) {
    return error.what();  // Such as a fixture that has been deleted.
  }
}

}  // namespace mayfly::cli
