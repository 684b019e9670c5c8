/// Preloaded into a program that is linked with NVRTC. It logs each source that is compiled, as
/// runtime/python/site does, and passes every call on unchanged.
#include <nlohmann/json.hpp>

#include <dlfcn.h>
#include <link.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <functional>
#include <map>
#include <mutex>

namespace {

using Json = nlohmann::json;

/// NVRTC_ERROR_INTERNAL_ERROR.
constexpr int Failed = 11;

/// RTLD_NEXT would miss an NVRTC that only a plugin has loaded.
std::string nvrtcFile() {
  std::string Found;
  dl_iterate_phdr(
      [](dl_phdr_info *Each, size_t, void *Into) {
        const bool IsIt = std::string_view(Each->dlpi_name).find("/libnvrtc.") != std::string::npos;
        if (IsIt)
          *static_cast<std::string *>(Into) = Each->dlpi_name;
        return static_cast<int>(IsIt);
      },
      &Found);
  return Found;
}

template <class... Types> int forward(const char *Name, Types... Arguments) {
  void *Function = dlsym(RTLD_NEXT, Name);
  if (const std::string File = Function ? "" : nvrtcFile(); !File.empty())
    Function = dlsym(dlopen(File.c_str(), RTLD_LAZY | RTLD_NOLOAD), Name);
  return Function ? reinterpret_cast<int (*)(Types...)>(Function)(Arguments...) : Failed;
}

/// Has Change work on what is known of a program, if NVRTC's call succeeded. Returns Result.
int noting(int Result, void *Program, const std::function<void(Json &)> &Change) {
  static std::mutex Lock;
  static auto *const Programs = new std::map<void *, Json>;
  try {
    const std::scoped_lock Held(Lock);
    if (Result == 0)
      Change((*Programs)[Program]);
  } catch (const std::exception &) { // The kernel will be reported without its source.
  }
  return Result;
}

void log(Json Event) {
  namespace fs = std::filesystem;
  const char *Folder = std::getenv("GPUOPT_BUILD_LOG");
  if (!Folder || !Event.contains("source"))
    return;
  const fs::path Home = fs::read_symlink("/proc/self/exe").parent_path();
  Event.update({{"kind", "nvrtc"},
                {"directory", fs::current_path()},
                {"files", Json::array()},
                {"folders", Json::array({Home, Home.parent_path()})},
                {"libraries", Json::array({nvrtcFile()})}});
  fs::create_directories(Folder);
  utsname Host{};
  uname(&Host);
  std::ofstream(fs::path(Folder) / (Host.nodename + ("-" + std::to_string(getpid())) + ".jsonl"),
                std::ios::app)
      << Event.dump() + "\n";
}

} // namespace

#pragma GCC visibility push(default)
extern "C" {

int nvrtcCreateProgram(void **Program, const char *Source, const char *Name, int Count,
                       const char *const *Headers, const char *const *HeaderNames) {
  const int Result = forward(__func__, Program, Source, Name, Count, Headers, HeaderNames);
  return noting(Result, Result == 0 ? *Program : nullptr, [&](Json &Known) {
    Known = {{"source", Source}};
    for (int Index = 0; Index < Count; ++Index)
      Known["headers"][HeaderNames[Index]] = Headers[Index];
  });
}

int nvrtcAddNameExpression(void *Program, const char *Expression) {
  return noting(forward(__func__, Program, Expression), Program,
                [&](Json &Known) { Known["names"].push_back(Expression); });
}

int nvrtcCompileProgram(void *Program, int Count, const char *const *Options) {
  return noting(forward(__func__, Program, Count, Options), Program, [&](Json &Known) {
    Known["options"] = std::vector<std::string>(Options, Options + Count);
    log(Known);
  });
}
}
#pragma GCC visibility pop
