#include "library.hpp"

#include <dlfcn.h>
#include <link.h>

#include <filesystem>

namespace polypool::native {

Library::Library(const std::string& path) : handle_(dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL)) {
  if (handle_) return;
  std::string reason = dlerror();
  if (reason.starts_with(path + ": ")) reason.erase(0, path.size() + 2);
  throw Failure{TP_LOAD_FAILED, reason};
}

Function Library::find(const char* name) const {
  void* address = dlsym(handle_, name);
  Dl_info info{};
  link_map* own = nullptr;
  link_map* definer = nullptr;
  dlinfo(handle_, RTLD_DI_LINKMAP, &own);
  if (!address || !dladdr1(address, &info, reinterpret_cast<void**>(&definer), RTLD_DL_LINKMAP))
    return nullptr;
  const ElfW(Sym)* symbol = nullptr;
  dladdr1(address, &info, reinterpret_cast<void**>(const_cast<ElfW(Sym)**>(&symbol)),
          RTLD_DL_SYMENT);
  const bool is_data = symbol && ELF64_ST_TYPE(symbol->st_info) == STT_OBJECT;
  return definer == own && !is_data ? reinterpret_cast<Function>(address) : nullptr;
}

void note_sources() {
  static uint64_t noted_loads = 0;
  uint64_t loads = noted_loads;
  const auto note = [](dl_phdr_info* library, size_t, void* count) {
    *static_cast<uint64_t*>(count) = library->dlpi_adds;
    if (library->dlpi_adds == noted_loads) return 1;
    const std::filesystem::path path = library->dlpi_name;
    std::error_code ignored;
    if (path.has_parent_path()) tp_note_source(absolute(path, ignored).c_str());
    return 0;
  };
  dl_iterate_phdr(note, &loads);
  noted_loads = loads;
}

}  // namespace polypool::native
