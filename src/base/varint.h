#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace stoker {

/// Appends unsigned LEB128: seven bits a byte, the lowest first.
inline void put_varint(std::string& out, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7U) out += static_cast<char>(value | 0x80U);
  out += static_cast<char>(value);
}

/// Appends the size of `bytes` as a varint, and then them.
inline void put_sized(std::string& out, std::string_view bytes) {
  put_varint(out, bytes.size());
  out += bytes;
}

}  // namespace stoker
