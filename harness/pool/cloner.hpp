#pragma once

#include "pool/source.hpp"

namespace mayfly::pool {

/// Makes each copy with CREATE DATABASE, from a template that refuses connections.
class Cloner : public Source {
 public:
  Cloner(Catalog& catalog, const std::string& description, std::uint64_t bytes,
         std::string template_name)
      : Source(description, bytes), catalog_(catalog), template_name_(std::move(template_name)) {}

  [[nodiscard]] bool recycles() const override { return false; }

  void make(Instance& instance) override {
    instance.name = new_database_name();
    catalog_.clone(template_name_, instance.name);
    instance.oid = catalog_.oid_of(instance.name);
  }

  void drop(Instance& instance) override {
    // A make() that failed may have got as far as creating it.
    if (instance.oid.empty()) instance.oid = catalog_.oid_of(instance.name);
    if (!instance.oid.empty()) catalog_.drop(instance.oid, false);
    instance.oid.clear();
  }

  void dispose() override {
    Instance original{.name = template_name_};
    drop(original);
  }

 private:
  Catalog& catalog_;
  std::string template_name_;
};

}  // namespace mayfly::pool
