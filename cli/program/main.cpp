#include "cli/program/command_line.hpp"

int main(int count, char** words) {
    return bip::run_command_line(count, words);
}
