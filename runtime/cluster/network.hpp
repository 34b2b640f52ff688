// The processes of one job, and messages between them. cli/mpi has the implementation on MPI.
#pragma once

#include <span>
#include <vector>

namespace bip {

class Network {
public:
    virtual ~Network() = default;

    virtual std::size_t ranks() const = 0;
    virtual std::size_t own_rank() const = 0;
    virtual std::size_t on_this_machine() const = 0;

    // Messages between two ranks keep their order and their bits. Only one thread of a rank calls these.
    virtual void send(std::size_t to, std::span<const double> message) = 0;
    virtual std::vector<double> receive(std::size_t from) = 0;
};

} // namespace bip
