#include <sys/socket.h>
#include <sys/un.h>

#include "os/process_status.hpp"
#include "os/signals.hpp"
#include "support/old_kernel.hpp"
#include "support/service_project.hpp"

namespace mayfly::testing {
namespace {

/// The three processes of a started server.
struct Started : ServiceProject {
  pid_t worker = 0;
  pid_t front = 0;
  pid_t postmaster = 0;

  Started() {
    REQUIRE(run(on_old_kernel({"mayfly", "start"})).status == 0);
    worker = std::stoi(status("pid"));
    front = process_status(worker).value().parent;
    postmaster = std::stoi(read_file(status("folder") + "/data/postmaster.pid"));
  }

  [[nodiscard]] bool all_end(Seconds limit = Seconds(60)) const {
    return wait_for_end(worker, limit) && wait_for_end(front, limit) &&
           wait_for_end(postmaster, limit);
  }
};

TEST_CASE_FIXTURE(Started, "no process is left when stop returns, even a suspended one") {
  kill(worker, SIGSTOP);
  CHECK(run(on_old_kernel({"mayfly", "stop"})).status == 0);
  CHECK(all_end(Seconds(0)));
  CHECK(is_clean());
}

TEST_CASE_FIXTURE(Started, "killing the guard removes everything") {
  kill(front, SIGKILL);
  CHECK(all_end());
  CHECK(is_clean());
}

TEST_CASE_FIXTURE(Started,
                  "killing the supervisor removes the data, and the next command says so") {
  kill(worker, SIGKILL);
  CHECK(all_end());
  CHECK(list_names(storage()).empty());
  const Outcome outcome = mayfly({"env"});
  CHECK(outcome.status == 125);
  CHECK_CONTAINS(outcome.errors, "supervisor was killed");
  CHECK(is_clean());
}

TEST_CASE_FIXTURE(Started, "what both processes leave when killed at once is swept") {
  for (const int signal : {SIGSTOP, SIGKILL}) {
    kill(worker, signal);
    kill(front, signal);
  }
  CHECK(all_end());
  SUBCASE("by status") {
    CHECK(mayfly({"status"}).output.empty());
  }
  SUBCASE("by start") {
    start();
    CHECK(mayfly({"stop"}).status == 0);
  }
  CHECK(is_clean());
}

TEST_CASE_FIXTURE(Started, "a server's death is told to the next command") {
  kill(postmaster, SIGKILL);
  CHECK(all_end());
  CHECK_CONTAINS(mayfly({"exec", "--", "true"}).errors, "SIGKILL");
  CHECK(is_clean());
}

TEST_CASE_FIXTURE(Started, "a server that no command can find any more ends") {
  remove_tree(state());
  CHECK(all_end());
  CHECK(is_clean());
}

TEST_CASE_FIXTURE(Started, "systemd-tmpfiles spares a running server, however old its files") {
  if (!find_program("systemd-tmpfiles", environment)) {
    say_skipped("systemd-tmpfiles is not installed");
    return;
  }
  const fs::path bystander = storage() / "bystander";
  write_file(bystander, "");
  const fs::path rules = write("rules.conf", fmt::format("e {} - - - 0\ne {} - - - 0\n",
                                                         storage().string(), state().string()));
  CHECK(run({"systemd-tmpfiles", "--clean", rules}).status == 0);
  CHECK_FALSE(fs::exists(bystander));
  CHECK(exec("select count(*) > 0 from pg_proc") == "t");
}

TEST_CASE_FIXTURE(ServiceProject, "a start that is interrupted while seeding leaves nothing") {
  write("slow.sql", "\\! touch " + (path() / "seeding").string() + "\nselect pg_sleep(600);");
  Process starter(launch({"mayfly", "start", "--fixture", "slow.sql"}));
  REQUIRE(eventually([&] { return fs::exists(path() / "seeding"); }));
  CHECK(status("state") == "starting");
  SUBCASE("by SIGINT") {
    starter.send(SIGINT);
    CHECK(starter.wait().code == 130);
  }
  SUBCASE("by SIGKILL") {
    starter.send(SIGKILL);
  }
  SUBCASE("by stop") {
    CHECK(mayfly({"stop"}).status == 0);
    CHECK(starter.wait().code == 125);
  }
  CHECK(eventually([&] { return is_clean(); }));
}

TEST_CASE_FIXTURE(ServiceProject, "--foreground tells systemd from the main process, once ready") {
  const Fd manager(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  sockaddr_un address{.sun_family = AF_UNIX};
  environment["NOTIFY_SOCKET"] = path() / "notify";
  environment["NOTIFY_SOCKET"].copy(address.sun_path, sizeof address.sun_path - 1);
  REQUIRE(bind(manager.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) == 0);
  const int on = 1;
  setsockopt(manager.get(), SOL_SOCKET, SO_PASSCRED, &on, sizeof on);

  Process service(launch({"mayfly", "start", "--foreground"}));
  REQUIRE(wait_for({{manager.get()}}, Seconds(60)));
  std::array<char, 64> text{};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(ucred))> control{};
  iovec part{text.data(), text.size() - 1};
  msghdr message{.msg_iov = &part,
                 .msg_iovlen = 1,
                 .msg_control = control.data(),
                 .msg_controllen = control.size()};
  REQUIRE(recvmsg(manager.get(), &message, 0) > 0);
  CHECK(std::string(text.data()) == "READY=1");
  CHECK(reinterpret_cast<ucred*>(CMSG_DATA(CMSG_FIRSTHDR(&message)))->pid == service.pid());
  CHECK(status("state") == "running");

  SUBCASE("and ends with 0 on stop") {
    CHECK(mayfly({"stop"}).status == 0);
    CHECK(service.wait().code == 0);
  }
  SUBCASE("and dies of SIGTERM") {
    service.send(SIGTERM);
    CHECK(service.wait().signal == SIGTERM);
  }
  CHECK(is_clean());
}

TEST_CASE_FIXTURE(ServiceProject, "the idle timeout spares a server in use, then ends it") {
  const Outcome outcome = shell(R"sh(
      connected() { psql -Xc 'select pg_sleep(4)'; }
      connecting() { for i in {1..20}; do psql -Xc ''; sleep 0.2; done; }
      executing() { mayfly exec -- sleep 4; }
      for use in connected connecting executing; do
        eval "$(mayfly start --name $use --idle-timeout 2s)"
        $use >/dev/null && psql -XAtc "select '$use'" &
      done | sort)sh");
  CHECK_MESSAGE(outcome.output == "connected\nconnecting\nexecuting\n", outcome.errors);
  CHECK(eventually([&] { return is_clean(); }));
}

}  // namespace
}  // namespace mayfly::testing
