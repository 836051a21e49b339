#include "service/lookup.hpp"

#include "base/digest.hpp"

namespace mayfly::service {

ServiceId id_for(const std::string& name, const Project& project) {
  return {name, name == default_name ? digest_of(project.folder.string()).hex() : ""};
}

bool belongs_to(const Service& service, const Project& project) {
  const Owner& owner = service.owner();
  std::error_code absent;
  if (owner.folder == project.folder || fs::equivalent(owner.config, project.config, absent))
    return true;
  // With nothing to mark a project, it reaches as far down as the folder of the start does.
  return !project.has_marker &&
         (project.folder / "").string().starts_with((owner.folder / "").string());
}

std::optional<Service> find_named(const std::string& name, const Project& project,
                                  const Notify& notify) {
  auto found = find_service(id_for(name, project), notify);
  if (found || name != default_name) return found;
  for (auto& service : list_services(notify)) {
    if (service.name() != name || !belongs_to(service, project)) continue;
    if (!found || found->owner().folder < service.owner().folder) found = std::move(service);
  }
  return found;
}

}  // namespace mayfly::service
