/// Compiles one file with a program's own NVRTC, in a process that can be called off.
/// Usage: gpuopt-nvrtc LIBRARY SOURCE CUBIN OPTION...
#include "support/Error.h"
#include "support/Files.h"

#include <dlfcn.h>

#include <cstdio>
#include <vector>

using namespace gpuopt;

namespace {

class Nvrtc {
public:
  explicit Nvrtc(const Path &File) {
    // NVRTC loads this by its bare name, which a wheel's folder does not answer to.
    std::error_code Ignored;
    for (const Path &Each : std::filesystem::directory_iterator(File.parent_path(), Ignored))
      if (Each.filename().string().starts_with("libnvrtc-builtins.so."))
        dlopen(Each.c_str(), RTLD_LAZY);
    Library = dlopen(File.c_str(), RTLD_LAZY);
    if (!Library)
      throw Error(std::string("cannot load NVRTC: ") + dlerror());
  }

  /// Each of NVRTC's functions returns zero for success.
  template <class... Types> int attempt(const char *Name, Types... Arguments) const {
    void *Function = dlsym(Library, Name);
    if (!Function)
      throw Error(std::string("this NVRTC has no ") + Name);
    return reinterpret_cast<int (*)(Types...)>(Function)(Arguments...);
  }

  template <class... Types> void call(const char *Name, Types... Arguments) const {
    if (const int Result = attempt(Name, Arguments...))
      throw Error(std::string(Name) + " failed with code " + std::to_string(Result));
  }

  std::string output(const std::string &Getter, void *Program) const {
    size_t Size = 0;
    call((Getter + "Size").c_str(), Program, &Size);
    std::string Bytes(Size, '\0');
    call(Getter.c_str(), Program, Bytes.data());
    return Bytes;
  }

private:
  void *Library;
};

void compile(const std::vector<const char *> &Words) {
  if (Words.size() < 3)
    throw Error("usage: gpuopt-nvrtc LIBRARY SOURCE CUBIN OPTION...");
  const Nvrtc Compiler(Words[0]);
  void *Program = nullptr;
  Compiler.call("nvrtcCreateProgram", &Program, readFile(Words[1]).c_str(), Words[1], 0, nullptr,
                nullptr);
  constexpr std::string_view Instance = "--name-expression=";
  std::vector<const char *> Options;
  for (size_t Index = 3; Index < Words.size(); ++Index)
    if (std::string_view(Words[Index]).starts_with(Instance))
      Compiler.call("nvrtcAddNameExpression", Program, Words[Index] + Instance.size());
    else
      Options.push_back(Words[Index]);
  if (Compiler.attempt("nvrtcCompileProgram", Program, static_cast<int>(Options.size()),
                       Options.data()) != 0)
    throw Error(Compiler.output("nvrtcGetProgramLog", Program));
  writeFile(Words[2], Compiler.output("nvrtcGetCUBIN", Program));
}

} // namespace

int main(int Count, char **Words) {
  try {
    compile({Words + 1, Words + Count});
    return 0;
  } catch (const std::exception &Cause) {
    std::fprintf(stderr, "%s\n", Cause.what());
    return 1;
  }
}
