// The floor for reading a trace: one thread inflates it with ISA-L, and simdjson reads each event's
// name and times from batches that stay in cache. It keeps nothing, and needs a sound Kineto file.

#include <simdjson.h>

#include <iostream>
#include <string>

#include "import/chrome/json_text.h"
#include "import/files/byte_stream.h"

namespace {

constexpr std::size_t kBatchBytes = std::size_t{256} << 10U;

struct Totals {
  std::size_t events = 0;
  double checksum = 0;
};

void read_events(simdjson::ondemand::array events, Totals& totals) {
  for (simdjson::ondemand::object event : events) {
    ++totals.events;
    for (simdjson::ondemand::field field : event) {
      if (field.key() == "name") {
        totals.checksum += static_cast<double>(field.value().raw_json_token().size());
      } else if (field.key() == "ts") {
        totals.checksum += field.value().get_double();
      } else if (field.key() == "dur") {
        totals.checksum += field.value().get_double();
        break;
      }
    }
  }
}

Totals read_file(const char* path) {
  stoker::import::ByteStream stream{path};
  simdjson::ondemand::parser parser;
  std::string buffer(2 * kBatchBytes, ' ');
  std::size_t size = stream.read({buffer.data(), kBatchBytes});
  std::size_t start = buffer.find('[', buffer.find("traceEvents"));
  Totals totals;
  // The last event, which shares its batch with the file's end, is left unread.
  while (const auto comma = stoker::import::last_comma_between_objects({buffer.data(), size})) {
    buffer[*comma] = ']';
    simdjson::ondemand::document batch =
        parser.iterate(buffer.data() + start, *comma + 1 - start, buffer.size() - start);
    read_events(batch.get_array(), totals);
    buffer[*comma] = '[';
    size = buffer.copy(buffer.data(), size - *comma, *comma);
    size += stream.read({buffer.data() + size, kBatchBytes});
    start = 0;
  }
  return totals;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) return 2;
  const Totals totals = read_file(argv[1]);
  std::cout << totals.events << " events, checksum " << totals.checksum << "\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
