#pragma once

#include <filesystem>
#include <vector>

#include "import/files/byte_stream.h"
#include "model/rank.h"
#include "model/source.h"

namespace stoker::import {

/// Reads Nsight Systems' SQLite export, which `stream` has open: a rank for each process that used
/// a GPU. One that is compressed, or not a file on disk, is unpacked into the temporary folder.
std::vector<Rank> read_nsys_export(const std::filesystem::path& file, ByteStream& stream,
                                   int default_rank, Source& source);

/// Reads a `.nsys-rep` by having `nsys` export it. Throws `Error`, with the command, if it cannot.
std::vector<Rank> read_nsys_report(const std::filesystem::path& file, int default_rank,
                                   Source& source);

}  // namespace stoker::import
