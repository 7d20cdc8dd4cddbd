// The entry that NVTX calls for the library in NVTX_INJECTION64_PATH, once for each copy of NVTX in
// the process, and the functions that it is given.

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include <initializer_list>
#include <string>

#include "base/text.h"
#include "base/utf8.h"
#include "inject/recorder/ranges.h"

namespace stoker::recorder {
namespace {

// Domains and registered strings are handed out as the entries of their names.
using Entry = Names::Entry;

std::string_view text_of(const char* text) { return text == nullptr ? "" : text; }
std::string_view text_of(const Entry* entry) { return entry == nullptr ? "" : entry->text.c_str(); }

std::string text_of(const wchar_t* text) {
  std::string utf8;
  for (; text != nullptr && *text != 0; ++text) append_utf8(utf8, static_cast<char32_t>(*text));
  return utf8;
}

/// Under `emit_nvtx`, PyTorch numbers every call: "aten::mm, seq = 3, op_id = 9, sizes = [[8, 4]]".
std::string without_call_numbers(std::string_view text) {
  std::string name{before(before(text, ", op_id = "), ", seq = ")};
  name += contains(text, ", seq = ") ? ", seq = 0, op_id = 0" : ", op_id = 0";
  const std::string_view sizes = before(after(text, ", sizes = "), ", input_op_ids");
  return sizes.empty() ? name : name.append(", sizes = ").append(sizes);
}

std::uint32_t id_of(Recorder& recorder, const Entry* domain, std::string_view text) {
  if (domain != nullptr) return recorder.names.intern((domain->text + ":").append(text)).id;
  if (contains(text, ", op_id = ")) return recorder.names.intern(without_call_numbers(text)).id;
  return recorder.names.intern(text).id;
}

std::uint32_t id_of(Recorder& recorder, const Entry* domain, const auto* text) {
  return id_of(recorder, domain, std::string_view{text_of(text)});
}

std::uint32_t id_of(Recorder& recorder, const Entry* domain, const nvtxEventAttributes_t* event) {
  switch (event == nullptr ? NVTX_MESSAGE_UNKNOWN : event->messageType) {
    case NVTX_MESSAGE_TYPE_ASCII:
      return id_of(recorder, domain, event->message.ascii);
    case NVTX_MESSAGE_TYPE_UNICODE:
      return id_of(recorder, domain, event->message.unicode);
    case NVTX_MESSAGE_TYPE_REGISTERED:
      return id_of(recorder, domain, reinterpret_cast<const Entry*>(event->message.registered));
    default:
      return id_of(recorder, domain, "(unnamed)");
  }
}

template <typename Message>
void mark_in(const Entry* domain, const Message* message) noexcept {
  with(open_unless_forked(), [&](Recorder& r) { mark(r, id_of(r, domain, message)); });
}

template <typename Message>
nvtxRangeId_t start_in(const Entry* domain, const Message* message) noexcept {
  nvtxRangeId_t range = 0;
  with(open_unless_forked(), [&](Recorder& r) { range = start_range(id_of(r, domain, message)); });
  return range;
}

void end_in(const Entry* /*domain*/, nvtxRangeId_t range) noexcept {
  if (Recorder* const recorder = current()) end_range(*recorder, range);
}

template <typename Message>
int push_in(const Entry* domain, const Message* message) noexcept {
  int depth = NVTX_NO_PUSH_POP_TRACKING;
  with(open_unless_forked(),
       [&](Recorder& r) { depth = push_range(domain, id_of(r, domain, message)); });
  return depth;
}

int pop_in(const Entry* domain) noexcept {
  Recorder* const recorder = current();
  return recorder == nullptr ? NVTX_NO_PUSH_POP_TRACKING : pop_range(*recorder, domain);
}

template <typename Character>
const Entry* register_in(const Entry* /*domain*/, const Character* text) noexcept {
  const Entry* entry = nullptr;
  with(open_unless_forked(), [&](Recorder& r) { entry = &r.names.intern(text_of(text)); });
  return entry;
}

template <typename Character>
void name_thread(std::uint32_t thread, const Character* name) noexcept {
  with(open_unless_forked(), [&](Recorder& recorder) {
    recorder.writer.add(
        wire::Attribute{wire::Scope::kThread, thread, "name", std::string{text_of(name)}});
  });
}

/// `Function` without its first parameter, the domain.
template <auto Function, typename... Arguments>
auto in_default_domain(Arguments... arguments) noexcept {
  return Function(nullptr, arguments...);
}

struct Slot {
  template <typename Function>
  Slot(unsigned slot_id, Function* own)
      : id(slot_id), function(reinterpret_cast<NvtxFunctionPointer>(own)) {}

  unsigned id;
  NvtxFunctionPointer function;
};

void fill(const NvtxExportTableCallbacks& callbacks, NvtxCallbackModule module,
          std::initializer_list<Slot> slots) {
  NvtxFunctionTable table = nullptr;
  unsigned size = 0;
  if (callbacks.GetModuleFunctionTable(module, &table, &size) == 0) return;
  for (const Slot& slot : slots) {
    if (slot.id < size && table[slot.id] != nullptr) *table[slot.id] = slot.function;
  }
}

void fill_tables(const NvtxExportTableCallbacks& callbacks) {
  using Event = nvtxEventAttributes_t;
  fill(callbacks, NVTX_CB_MODULE_CORE,
       {{NVTX_CBID_CORE_MarkEx, in_default_domain<mark_in<Event>, const Event*>},
        {NVTX_CBID_CORE_MarkA, in_default_domain<mark_in<char>, const char*>},
        {NVTX_CBID_CORE_MarkW, in_default_domain<mark_in<wchar_t>, const wchar_t*>},
        {NVTX_CBID_CORE_RangeStartEx, in_default_domain<start_in<Event>, const Event*>},
        {NVTX_CBID_CORE_RangeStartA, in_default_domain<start_in<char>, const char*>},
        {NVTX_CBID_CORE_RangeStartW, in_default_domain<start_in<wchar_t>, const wchar_t*>},
        {NVTX_CBID_CORE_RangeEnd, in_default_domain<end_in, nvtxRangeId_t>},
        {NVTX_CBID_CORE_RangePushEx, in_default_domain<push_in<Event>, const Event*>},
        {NVTX_CBID_CORE_RangePushA, in_default_domain<push_in<char>, const char*>},
        {NVTX_CBID_CORE_RangePushW, in_default_domain<push_in<wchar_t>, const wchar_t*>},
        {NVTX_CBID_CORE_RangePop, +[]() noexcept { return pop_in(nullptr); }},
        {NVTX_CBID_CORE_NameOsThreadA, name_thread<char>},
        {NVTX_CBID_CORE_NameOsThreadW, name_thread<wchar_t>}});
  fill(callbacks, NVTX_CB_MODULE_CORE2,
       {{NVTX_CBID_CORE2_DomainMarkEx, mark_in<Event>},
        {NVTX_CBID_CORE2_DomainRangeStartEx, start_in<Event>},
        {NVTX_CBID_CORE2_DomainRangeEnd, end_in},
        {NVTX_CBID_CORE2_DomainRangePushEx, push_in<Event>},
        {NVTX_CBID_CORE2_DomainRangePop, pop_in},
        {NVTX_CBID_CORE2_DomainRegisterStringA, register_in<char>},
        {NVTX_CBID_CORE2_DomainRegisterStringW, register_in<wchar_t>},
        {NVTX_CBID_CORE2_DomainCreateA, in_default_domain<register_in<char>, const char*>},
        {NVTX_CBID_CORE2_DomainCreateW, in_default_domain<register_in<wchar_t>, const wchar_t*>}});
}

}  // namespace
}  // namespace stoker::recorder

// NOLINTNEXTLINE(readability-identifier-naming): the name is NVTX's.
extern "C" [[gnu::visibility("default")]] int InitializeInjectionNvtx2(
    NvtxGetExportTableFunc_t get_table) noexcept {
  const auto* const callbacks =
      static_cast<const NvtxExportTableCallbacks*>(get_table(NVTX_ETID_CALLBACKS));
  if (callbacks == nullptr) return 0;
  stoker::recorder::fill_tables(*callbacks);
  return 1;
}
