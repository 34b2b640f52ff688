// bip-mpi: the same program, with its ranks on MPI.
#include "cli/program/command_line.hpp"
#include "runtime/cluster/network.hpp"

#include <mpi.h>

#include <chrono>
#include <thread>

namespace {

// MPI's default on any error is to end the whole job, which leaves the run's log whole.
class MpiNetwork final : public bip::Network {
public:
    MpiNetwork(int& count, char**& words) {
        int provided = 0;
        MPI_Init_thread(&count, &words, MPI_THREAD_FUNNELED, &provided);
        MPI_Comm_size(MPI_COMM_WORLD, &count_);
        MPI_Comm_rank(MPI_COMM_WORLD, &own_);
        MPI_Comm machine = MPI_COMM_NULL;
        MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
        MPI_Comm_size(machine, &on_this_machine_);
        MPI_Comm_free(&machine);
    }
    MpiNetwork(const MpiNetwork&) = delete;
    MpiNetwork& operator=(const MpiNetwork&) = delete;
    ~MpiNetwork() override { MPI_Finalize(); }

    std::size_t ranks() const override { return static_cast<std::size_t>(count_); }
    std::size_t own_rank() const override { return static_cast<std::size_t>(own_); }
    std::size_t on_this_machine() const override { return static_cast<std::size_t>(on_this_machine_); }

    void send(std::size_t to, std::span<const double> message) override {
        MPI_Send(message.data(), static_cast<int>(message.size()), MPI_UINT64_T, static_cast<int>(to), 0,
                 MPI_COMM_WORLD);
    }

    // MPI_Recv would spin on a core that another rank may need, so a long wait sleeps for 2% of its length.
    std::vector<double> receive(std::size_t from) override {
        using namespace std::chrono;
        const auto start = steady_clock::now();
        MPI_Status status{};
        for (int arrived = 0;
             MPI_Iprobe(static_cast<int>(from), 0, MPI_COMM_WORLD, &arrived, &status) == MPI_SUCCESS &&
             arrived == 0;)
            if (const auto waited = steady_clock::now() - start; waited > 200us)
                std::this_thread::sleep_for(std::min<nanoseconds>(waited / 50, 5ms));
        int size = 0;
        MPI_Get_count(&status, MPI_UINT64_T, &size);
        std::vector<double> message(static_cast<std::size_t>(size));
        MPI_Recv(message.data(), size, MPI_UINT64_T, status.MPI_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        return message;
    }

private:
    int count_ = 1;
    int own_ = 0;
    int on_this_machine_ = 1;
};

} // namespace

int main(int count, char** words) {
    MpiNetwork network(count, words);
    return bip::run_command_line(count, words, &network);
}
