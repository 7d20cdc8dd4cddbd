#pragma once

namespace stoker::sandbox {

/// `renameat2`, past the filter that catches those which do not go through the C library.
int rename_unfiltered(int from_folder, const char* from, int to_folder, const char* to,
                      unsigned flags);

}  // namespace stoker::sandbox
