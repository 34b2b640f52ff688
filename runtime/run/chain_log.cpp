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

// It starts on the opening record.
class Reader {
public:
    explicit Reader(const std::filesystem::path& path) : file_(path, File::Mode::read), size_(file_.size()) {
        if (!next() || header.kind != Kind::opening)
            throw std::runtime_error(fmt::format("{} is not a log of bip's", path.string()));
        if (header.fields[0] > folder_format)
            throw std::runtime_error(fmt::format("{} has format {}, which needs a later version of bip",
                                                 path.string(), header.fields[0]));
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
    std::uint64_t size() const { return size_; }

    Header header;
    std::vector<double> payload;

private:
    File file_;
    std::uint64_t size_;
    std::uint64_t offset_ = 0;
};

} // namespace

std::filesystem::path log_name(std::size_t chain) {
    return fmt::format("log/chain-{}.log", chain);
}

void begin_log(const std::filesystem::path& path, std::uint64_t seed, std::size_t chain) {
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

LogEnd find_log_end(const std::filesystem::path& path) {
    Reader reader(path);
    const Fields& fields = reader.header.fields;
    LogEnd end{.seed = fields[1], .chain = fields[2], .whole_bytes = reader.offset()};
    while (reader.next()) {
        if (reader.header.kind != Kind::checkpoint)
            continue;
        end.checkpoint = Checkpoint{
            fields[0], fields[1], fields[2], {reader.payload, fields[3], fields[4], fields[5], fields[6]}};
        end.whole_bytes = reader.offset();
    }
    end.torn = end.whole_bytes < reader.size();
    return end;
}

void replay_log(const std::filesystem::path& path, std::size_t thinning, std::size_t iterations,
                const std::function<void(std::span<const double>)>& visit) {
    Reader reader(path);
    std::size_t wanted = thinning;
    while (wanted <= iterations && reader.next()) {
        const Fields& fields = reader.header.fields;
        const LoggedStates states{fields[0], fields[1], fields[2], reader.payload};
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
