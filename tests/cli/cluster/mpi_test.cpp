// bip-mpi gives the draws of one process.
#include "tests/cli/external/server.hpp"
#include "tests/cli/shell.hpp"

#include <catch2/catch.hpp>

namespace bip::testing {
namespace {

using Catch::Contains;

std::string on_ranks(int count) {
    return fmt::format("timeout 120 {} -n {} {}-mpi ", BIP_MPIEXEC, count, BIP_PROGRAM);
}

struct ModelShell : Shell {
    ModelShell() {
        write(
            "m.bip",
            "data y = read(\"y.csv\")\nlet n = 2\nprior s ~ lognormal(-1, 0.3)\nprior u ~ iid(cauchy(), n)\n"
            "observe y ~ normal(cumsum(u) + u, s)\n");
        write("y.csv", "0.3,2,1\n");
    }

    std::string draws(const std::string& folder) const {
        return text_of_file(path / folder / "summary.csv") + text_of_file(path / folder / "posterior.nc");
    }
};

} // namespace

TEST_CASE("any number of ranks gives the draws of one process") {
    const auto [flags, ranks] = GENERATE(table<std::string, int>({
        {"--sampler collapsed", 1},
        {"--sampler collapsed --chains 5 --threads 2", 2},
        {"--sampler hmc --init s=0.5", 3},
        {"--sampler smc --chains 2", 3},
    }));
    CAPTURE(flags, ranks);
    const ModelShell shell;
    const std::string run = "run m.bip --set n=3 --seed 18446744073709551615 " + flags;
    REQUIRE(shell.bip(run + " -o one").code == 0);
    const Outcome outcome = shell.command(on_ranks(ranks) + run + " -o many");
    INFO(outcome.errors);
    CHECK(outcome.code == 0);
    CHECK(outcome.out.find("converged") == outcome.out.rfind("converged"));
    CHECK(shell.draws("many") == shell.draws("one"));
}

TEST_CASE("calibration gives the same result on any number of ranks") {
    const ModelShell shell;
    const std::string words = "calibrate m.bip --set n=3 --seed 1 --replicates 20 --json";
    const Outcome one = shell.bip(words);
    CHECK_THAT(one.out, Contains("\"uniform\":true"));
    CHECK(shell.command(on_ranks(3) + words).out == one.out);
}

TEST_CASE("a lost rank ends the job, which resumes on other ranks") {
    const ModelShell shell;
    shell.write("rank", fmt::format("[ $OMPI_COMM_WORLD_RANK = 1 ] && echo $$ > pid\nexec {}-mpi \"$@\"\n",
                                    BIP_PROGRAM));
    const std::string run = "run m.bip --set n=3 --seed 1 --sampler slice --ess 20000 --quiet ";
    REQUIRE(shell.bip(run + "-o one").code == 0);
    // The run that is killed asks for more, so that it cannot end first.
    const Outcome lost = shell.command(fmt::format(
        "timeout 120 {} -n 2 sh rank run m.bip --set n=3 --seed 1 --sampler slice --ess 2000000 -o many &\n"
        "until [ -s many/bip-unfinished/log/chain-3.log ] || ! kill -0 $!; do sleep 0.01; done\n"
        "kill -9 $(cat pid); wait $!",
        BIP_MPIEXEC));
    CHECK(lost.code != 0);
    CHECK(shell.command(on_ranks(3) + "run m.bip -o many --resume --ess 20000").code == 0);
    CHECK(shell.draws("many") == shell.draws("one"));
}

TEST_CASE("faults end every rank, and are reported once") {
    const ModelShell shell;
    const Outcome outcome = shell.command(on_ranks(2) + "run m.bip --set n=3 --no-such-flag");
    CHECK(outcome.code == 2);
    const Outcome unplanned = shell.command(on_ranks(2) + "run m.bip --set n=3 --sampler jumps");
    CHECK(unplanned.code == 1);
    CHECK_THAT(unplanned.errors, Contains("does not apply"));
    CHECK(unplanned.errors.find("does not apply") == unplanned.errors.rfind("does not apply"));
}

TEST_CASE("a rank that sees other data stops the run") {
    const ModelShell shell;
    const Outcome outcome = shell.command(fmt::format(
        "mkdir other && echo 1,2,3 > other/y.csv && {0} run m.bip --set n=3 : -n 1 -wdir other {1}-mpi",
        on_ranks(1), BIP_PROGRAM));
    CHECK(outcome.code == 1);
    CHECK_THAT(outcome.errors, Contains("rank 1: its data files differ"));
}

// Each rank asks once what the server supports.
TEST_CASE("a rank with another plan or another solver stops the run") {
    const bool plans_differ = GENERATE(true, false);
    int questions = 0;
    int evaluations = 0;
    const Server server([&](const std::string& path, const std::string&) {
        const bool has_gradient = path == "/ModelInfo" && plans_differ && ++questions == 1;
        return HttpReply{200, fmt::format(R"({{"protocolVersion": 1.0, "models": ["f"], "inputSizes": [2],
                                             "outputSizes": [1], "support": {{"Evaluate": true, "Gradient": {}}},
                                             "output": {}}})",
                                          has_gradient,
                                          path == "/Gradient"
                                              ? "[0, 0]"
                                              : fmt::format("[[{}]]", plans_differ ? 0 : ++evaluations))};
    });
    const Shell shell;
    shell.write("m.bip",
                fmt::format("prior v ~ iid(normal(), 2)\n"
                            "observe [1] ~ normal(external(\"{}\", \"f\", v, 1, growth = t -> t), 1e6)\n",
                            server.url));
    const Outcome outcome = shell.command(on_ranks(2) + "run m.bip --seed 1 --chains 2");
    CHECK(outcome.code == 1);
    CHECK_THAT(outcome.errors,
               Contains(plans_differ ? "rank 1: it chose `" : "other answers than it gave rank 0"));
}

} // namespace bip::testing
