// The whole program, behind one function that `bip` and `bip-mpi` call.
#pragma once

namespace bip {

class Network;

// Returns the exit code. With a network, rank 0 runs the command and the others serve it.
[[gnu::visibility("default")]] int run_command_line(int count, char** words, Network* network = nullptr);

} // namespace bip
