// It reads ELF's tables itself, as musl has no dladdr1.
#include "os/front/posix/loader.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>

#include "os/front/libraries.hpp"

namespace polypool::os::front {
namespace {

template <typename T>
const T* table_of(const link_map& library, int64_t tag) {
  for (const ElfW(Dyn)* entry = library.l_ld; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag != tag) continue;
    // glibc adds the library's address to these, and musl does not.
    const ElfW(Addr) place = entry->d_un.d_ptr;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return reinterpret_cast<const T*>(place < library.l_addr ? library.l_addr + place : place);
  }
  return nullptr;
}

// Only a hash table tells how many there are.
size_t count_symbols(const link_map& library) {
  if (const auto* table = table_of<uint32_t>(library, DT_HASH)) return table[1];
  const auto* table = table_of<uint32_t>(library, DT_GNU_HASH);
  const uint32_t first_hashed = table[1];
  const uint32_t filter_words = table[2] * (sizeof(ElfW(Addr)) / sizeof(uint32_t));
  const std::span buckets(table + 4 + filter_words, table[0]);
  const uint32_t* chains = buckets.data() + buckets.size();
  uint32_t last = std::ranges::max(buckets);
  if (last < first_hashed) return first_hashed;
  // The lowest bit ends a chain.
  while ((chains[last - first_hashed] & 1) == 0) ++last;
  return last + 1;
}

}  // namespace

const int kLoadFlags = RTLD_NOW | RTLD_LOCAL;

bool is_own_function(void* library, const char* name, const void* /*address*/) {
  link_map* map = nullptr;
  dlinfo(library, RTLD_DI_LINKMAP, &map);
  const char* names = table_of<char>(*map, DT_STRTAB);
  const std::span symbols(table_of<ElfW(Sym)>(*map, DT_SYMTAB), count_symbols(*map));
  return std::ranges::any_of(symbols, [&](const ElfW(Sym) & symbol) {
    const int type = ELF64_ST_TYPE(symbol.st_info);
    return symbol.st_shndx != SHN_UNDEF && type != STT_OBJECT && type != STT_TLS &&
           std::strcmp(names + symbol.st_name, name) == 0;
  });
}

std::vector<std::string> libraries_if_changed() {
  static uint64_t known_loads = UINT64_MAX;
  struct Survey {
    uint64_t loads;
    std::vector<std::string> paths;
  } survey{known_loads, {}};
  const auto note = [](dl_phdr_info* library, size_t, void* data) {
    if (library->dlpi_adds == known_loads) return 1;
    static_cast<Survey*>(data)->loads = library->dlpi_adds;
    static_cast<Survey*>(data)->paths.emplace_back(library->dlpi_name);
    return 0;
  };
  dl_iterate_phdr(note, &survey);
  known_loads = survey.loads;
  return std::move(survey.paths);
}

}  // namespace polypool::os::front
