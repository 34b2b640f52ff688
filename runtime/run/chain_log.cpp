#include "runtime/run/chain_log.hpp"

#include "compiler/ir/hash.hpp"
#include "runtime/run/file.hpp"

#include <fmt/core.h>

#include <array>
#include <bit>

namespace bip {
namespace {

static_assert(std::endian::native == std::endian::little, "logs are little-endian");

enum class Kind : std::uint64_t {
    opening = 0x0a67'6f6c'2070'6962, // "bip log\n"
    states = 1,
    checkpoint = 2,
};

using Fields = std::array<std::uint64_t, 7>;

struct Header {
    Kind kind = Kind::opening;
    std::uint64_t length = 0; // of the payload, in doubles
    Fields fields{};
    std::uint64_t checksum = 0;
};

std::uint64_t checksum_of(const Header& header, std::span<const double> payload) {
    return hash_of({reinterpret_cast<const char*>(&header), offsetof(Header, checksum)}).low ^
           hash_of({reinterpret_cast<const char*>(payload.data()), payload.size_bytes()}).low;
}

void append(const std::filesystem::path& path, Kind kind, const Fields& fields,
            std::span<const double> payload) {
    Header header{kind, payload.size(), fields};
    header.checksum = checksum_of(header, payload);
    File file(path, File::Mode::write);
    const std::uint64_t end = file.size();
    file.write(end, std::as_bytes(std::span(&header, 1)));
    file.write(end + sizeof(Header), std::as_bytes(payload));
    file.close();
}

class Reader {
public:
    explicit Reader(const std::filesystem::path& path, std::uint64_t offset = 0)
        : file_(path, File::Mode::read), size_(file_.size()), offset_(std::min(offset, size_)) {}

    // Reads the first record. False if it is not that of a log.
    bool open(const std::filesystem::path& path) {
        if (!next() || header.kind != Kind::opening)
            return false;
        if (header.fields[0] > folder_format)
            throw std::runtime_error(fmt::format("{} has format {}, which needs a later version of bip",
                                                 path.string(), header.fields[0]));
        return true;
    }

    // False at the end, and at a record that is cut short or damaged.
    bool next() {
        if (size_ - offset_ < sizeof(Header))
            return false;
        file_.read(offset_, std::as_writable_bytes(std::span(&header, 1)));
        const std::uint64_t start = offset_ + sizeof(Header);
        if (header.length > (size_ - start) / sizeof(double))
            return false;
        payload.resize(header.length);
        file_.read(start, std::as_writable_bytes(std::span(payload)));
        if (header.checksum != checksum_of(header, payload))
            return false;
        offset_ = start + header.length * sizeof(double);
        return true;
    }
    std::uint64_t offset() const { return offset_; }
    LoggedStates states() const { return {header.fields[0], header.fields[1], header.fields[2], payload}; }

    Header header;
    std::vector<double> payload;

private:
    File file_;
    std::uint64_t size_;
    std::uint64_t offset_;
};

} // namespace

std::filesystem::path log_name(std::size_t chain) {
    return fmt::format("log/chain-{}.log", chain);
}

void begin_log(const std::filesystem::path& path, std::uint64_t seed, std::size_t chain) {
    std::filesystem::remove(path);
    append(path, Kind::opening, {folder_format, seed, chain}, {});
}

void append_to_log(const std::filesystem::path& path, const LoggedStates& states) {
    append(path, Kind::states, {states.first, states.thinning, states.count}, states.values);
}

void append_to_log(const std::filesystem::path& path, const Checkpoint& checkpoint) {
    const Chain& chain = checkpoint.chain;
    append(path, Kind::checkpoint,
           {checkpoint.round, checkpoint.iterations, checkpoint.thinning, chain.proposals, chain.accepted,
            chain.divergences, chain.not_finite},
           chain.carried);
}

std::vector<LoggedRound> whole_rounds(const std::filesystem::path& path, std::uint64_t seed,
                                      std::size_t chain) {
    std::vector<LoggedRound> rounds;
    if (!std::filesystem::exists(path))
        return rounds;
    Reader reader(path);
    const Fields& fields = reader.header.fields;
    if (!reader.open(path) || fields[1] != seed || fields[2] != chain)
        return rounds;
    for (std::uint64_t start = reader.offset(); reader.next();) {
        if (reader.header.kind != Kind::checkpoint)
            continue;
        if (fields[0] != rounds.size())
            break;
        rounds.push_back({fields[1], fields[2], start, reader.offset()});
        start = reader.offset();
    }
    return rounds;
}

Chain read_round(const std::filesystem::path& path, const LoggedRound& round,
                 const std::function<void(const LoggedStates&)>& visit) {
    for (Reader reader(path, round.start); reader.next();) {
        const Fields& fields = reader.header.fields;
        if (reader.header.kind == Kind::checkpoint)
            return {std::move(reader.payload), fields[3], fields[4], fields[5], fields[6]};
        if (reader.header.kind == Kind::states)
            visit(reader.states());
    }
    throw std::runtime_error(path.string() + " changed while it was read");
}

void replay_log(const std::filesystem::path& path, std::size_t thinning, std::size_t iterations,
                const std::function<void(std::span<const double>)>& visit) {
    Reader reader(path);
    if (!reader.open(path))
        throw std::runtime_error(fmt::format("{} is not a log of bip's", path.string()));
    std::size_t wanted = thinning;
    while (wanted <= iterations && reader.next()) {
        const LoggedStates states = reader.states();
        if (reader.header.kind != Kind::states || states.thinning == 0 || states.count == 0)
            continue;
        const std::size_t size = states.values.size() / states.count;
        for (; wanted <= iterations && wanted >= states.first; wanted += thinning) {
            const std::size_t place = (wanted - states.first) / states.thinning;
            if (place >= states.count || states.first + place * states.thinning != wanted)
                break;
            visit(states.values.subspan(place * size, size));
        }
    }
    if (wanted <= iterations)
        throw std::runtime_error(
            fmt::format("{} is damaged: it lacks the state after iteration {}", path.string(), wanted));
}

} // namespace bip
