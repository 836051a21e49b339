#include "gateway/calls.hpp"

#include "base/strings.hpp"

namespace mayfly::gateway {
namespace {

constexpr std::uint32_t text_oid = 25;

std::string result_of(Link& link, const Call& call) {
  pool::Databases& databases = link.directory().databases();
  const std::string& name = link.startup().database;
  std::string first = call.arguments.empty() ? "" : call.arguments.front().text;
  if (first.empty() && call.function != Call::Function::reset) {
    throw ClientError("22023", "this function needs a name that is neither empty nor NULL");
  }
  switch (call.function) {
    case Call::Function::reset:
      databases.reset(name, first);
      return name;
    case Call::Function::save:
      databases.save(name, first);
      return first;
    case Call::Function::keep: {
      const std::string state = call.arguments.size() > 1 ? call.arguments[1].text : "";
      return databases.reset(name, state, first).value_or(pool::Kept{}).name;
    }
    case Call::Function::drop:
      if (first == name) throw ClientError("55006", "cannot drop the currently open database");
      databases.release(first);
      return first;
  }
  return "";
}

}  // namespace

BoundCall bind_call(Call call, const Bind& bind) {
  if (bind.parameters.size() < call.parameter_count()) {
    throw ClientError("42P02", "there is no parameter ${}", call.parameter_count());
  }
  for (auto& argument : call.arguments) {
    if (argument.parameter == 0) continue;
    argument = {std::string(bind.parameters[argument.parameter - 1].value_or(""))};
  }
  return {std::move(call), bind.wants_binary};
}

std::string describe_parameters(const KnownStatement& statement) {
  std::vector<std::uint32_t> types = statement.parse.types;
  if (statement.call) types.resize(std::max(types.size(), statement.call->parameter_count()));
  Writer writer(reply::parameter_description);
  writer.int16(types.size());
  for (const std::uint32_t type : types) writer.int32(type == 0 ? text_oid : type);
  return writer.done();
}

std::string describe_result(const BoundCall& bound) {
  constexpr size_t none = -1;  // For the type's size and its modifier.
  Writer writer(reply::row_description);
  writer.int16(1).text(bound.call.column).int32(0).int16(0).int32(text_oid).int16(none).int32(none);
  return writer.int16(bound.wants_binary ? 1 : 0).done();
}

std::string run_call(Link& link, const Call& call) {
  if (call.function == Call::Function::save && link.progress.status() != Status::idle) {
    const auto facts = link.transaction();
    if (!facts || facts->has_written) {
      throw ClientError("25001",
                        "mayfly_save saves only what is committed; end this transaction first");
    }
  }
  std::string value;
  // Another session's reset or save may come meanwhile, and mayfly_drop asks for no rollback.
  link.lend(call.function != Call::Function::drop,
            [&] { with_client_errors("42704", [&] { value = result_of(link, call); }); });
  return Writer(reply::data_row).int16(1).value(value).done() +
         Writer(reply::command_complete).text("SELECT 1").done();
}

void with_client_errors(const char* missing, const std::function<void()>& work) {
  try {
    work();
  } catch (const pool::NotFound& error) {
    throw ClientError(missing, "{}", error.what());
  } catch (const pool::BadName& error) {
    throw ClientError("22023", "{}", error.what());
  } catch (const pool::PoolExhausted& error) {
    throw ClientError("53000", "{}", error.what());
  } catch (const ClientError&) {
    throw;
  } catch (const std::exception& error) {
    throw ClientError("55000", "{}", error.what());
  }
}

void explain_missed_call(ErrorFields& error) {
  if (error['C'] != "42883" || !error['M'].contains("mayfly_")) return;
  error['H'] =
      "The gateway runs mayfly_reset(), mayfly_reset('STATE'), mayfly_save('STATE'), "
      "mayfly_keep('LABEL') and mayfly_drop('DATABASE') itself. Send the call as a statement of "
      "its own, SELECT mayfly_reset(), with constants or parameters as its arguments.";
}

}  // namespace mayfly::gateway
