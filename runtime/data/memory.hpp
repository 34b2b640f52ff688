// Room for large files and their numbers.
#pragma once

#include <sys/mman.h>

#include <memory>

namespace bip::formats {

// Faulting in small pages one by one takes a third of the time of reading a large file, so this asks for huge
// ones.
template <typename Container>
void reserve_large(Container& container, std::size_t count) {
    constexpr std::size_t huge_page = 2 << 20;
    container.reserve(count);
    void* start = container.data();
    std::size_t bytes = count * sizeof(typename Container::value_type);
    if (std::align(huge_page, huge_page, start, bytes) != nullptr)
        madvise(start, bytes - bytes % huge_page, MADV_HUGEPAGE);
}

} // namespace bip::formats
