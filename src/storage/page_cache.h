#pragma once

// The kernel's cache of files, as far as a user without root can see and empty it.

#include <cstdint>
#include <optional>
#include <span>

#include "storage/listing.h"

namespace stoker::storage {

/// Unknown for a file that is neither ours nor ours to write: since Linux 5.0, mincore hides that.
std::optional<std::int64_t> cached_bytes(int fd, std::int64_t bytes);

/// Of an evenly spread sample of the files.
std::optional<double> cached_fraction(const Listing& listing, std::span<const Entry* const> files);

/// Pages that a process has mapped, or that are not yet written, stay.
void drop_pages(int fd, std::int64_t from = 0, std::int64_t bytes = 0);

/// Drops these files, after writing out what was just written to them.
void drop_files(const Listing& listing, std::span<const Entry* const> files);

std::vector<const Entry*> pointers_to(const std::vector<Entry>& files);

/// What the cache of this job may grow to: the available memory, within its cgroup's limit.
std::optional<double> memory_for_cache();

}  // namespace stoker::storage
