#include "support/Cubin.h"

#include "support/Error.h"
#include "support/Text.h"

#include <elf.h>

namespace gpuopt {

// What `cuobjdump -elf` prints as STO_ENTRY and CUDA_OBJECT.
static constexpr unsigned EntryFlag = 0x10;
static constexpr unsigned CudaObject = STT_LOPROC;

static std::string_view slice(std::string_view Bytes, uint64_t Offset, uint64_t Size) {
  if (Offset > Bytes.size() || Size > Bytes.size() - Offset)
    throw Error("the cubin is cut short");
  return Bytes.substr(Offset, Size);
}

template <class T> static T load(std::string_view Bytes, uint64_t Offset) {
  T Value;
  slice(Bytes, Offset, sizeof Value).copy(reinterpret_cast<char *>(&Value), sizeof Value);
  return Value;
}

namespace {

class ElfFile {
public:
  explicit ElfFile(std::string_view Image) : Image(Image), Head(load<Elf64_Ehdr>(Image, 0)) {
    if (!Image.starts_with(ELFMAG) || Head.e_ident[EI_CLASS] != ELFCLASS64)
      throw Error("the module is not a cubin");
  }

  /// With very many sections, the count is in the first section's header.
  uint64_t sections() const { return Head.e_shnum ? Head.e_shnum : section(0).sh_size; }

  Elf64_Shdr section(uint64_t Index) const {
    return load<Elf64_Shdr>(Image, Head.e_shoff + Index * sizeof(Elf64_Shdr));
  }

  std::string_view contents(const Elf64_Shdr &Section) const {
    return slice(Image, Section.sh_offset, Section.sh_size);
  }

  std::string_view text(uint64_t Table, uint64_t Offset) const {
    const std::string_view Strings = contents(section(Table));
    const std::string_view Rest = Strings.substr(std::min<uint64_t>(Offset, Strings.size()));
    return Rest.substr(0, Rest.find('\0'));
  }

  std::string_view sectionName(uint64_t Index) const {
    return Index < sections() ? text(Head.e_shstrndx, section(Index).sh_name) : "";
  }

private:
  std::string_view Image;
  Elf64_Ehdr Head;
};

} // namespace

static bool holdsUserData(std::string_view Section) {
  return Section.starts_with(".nv.global") || Section == ".nv.constant3" ||
         Section == ".nv.constant.user";
}

static bool isVirtualTable(std::string_view Name) { return Name.starts_with("_ZTV"); }

/// The library through which kernels launch others, whose variables hold the addresses of one load.
static bool isOfDeviceRuntime(std::string_view Name) {
  return Name.starts_with("cudartError") || Name.starts_with("__CNPRT_") ||
         Name.find("_cuda_device_runtime_") != std::string_view::npos;
}

/// String literals never change, and a virtual table holds addresses that differ with each load.
bool isCompilerData(std::string_view Name) {
  return Name.empty() || Name.starts_with('$') || Name.starts_with("_$_str") ||
         Name.starts_with("__unnamed_") || isVirtualTable(Name) || isOfDeviceRuntime(Name);
}

static bool isSuppliedByDriver(std::string_view Name) {
  return Name == "vprintf" || Name == "malloc" || Name == "free" || Name == "__assertfail" ||
         Name.starts_with("__cuda_syscall_");
}

std::string codeHashOf(std::string_view Image, std::string_view Kernel) {
  const ElfFile File(Image);
  std::string Code;
  for (uint64_t Index = 0; Index < File.sections(); ++Index) {
    std::string_view Name = File.sectionName(Index);
    const Elf64_Shdr Section = File.section(Index);
    if (!Name.ends_with(Kernel))
      continue;
    Name.remove_suffix(Kernel.size());
    if (Name == ".text." || Name == ".nv.constant2.")
      Code += File.contents(Section);
    else if (Name == ".nv.shared.")
      Code += std::to_string(Section.sh_size);
  }
  return hashOf(Code);
}

CubinSymbols readCubinSymbols(std::string_view Image) {
  const ElfFile File(Image);
  CubinSymbols Found;
  for (uint64_t Index = 0; Index < File.sections(); ++Index) {
    const Elf64_Shdr Table = File.section(Index);
    if (Table.sh_type != SHT_SYMTAB)
      continue;
    for (uint64_t Offset = 0; Offset < Table.sh_size; Offset += sizeof(Elf64_Sym)) {
      const auto Symbol = load<Elf64_Sym>(File.contents(Table), Offset);
      const std::string_view Name = File.text(Table.sh_link, Symbol.st_name);
      const unsigned Type = ELF64_ST_TYPE(Symbol.st_info);
      if (Symbol.st_shndx != SHN_UNDEF && ELF64_ST_BIND(Symbol.st_info) != STB_LOCAL)
        Found.Exported.emplace_back(Name);
      Found.UsesHeap |= Name == "malloc";
      Found.Prints |= Name == "vprintf";
      Found.LaunchesKernels |= Name.starts_with("__cudaCDP2Launch");
      if (Symbol.st_shndx != SHN_UNDEF && isVirtualTable(Name))
        Found.VirtualTables.emplace_back(Name);
      if (Symbol.st_shndx == SHN_UNDEF) {
        if (!Name.empty() && !isSuppliedByDriver(Name))
          Found.Undefined.emplace_back(Name);
      } else if (Type == STT_FUNC && (Symbol.st_other & EntryFlag))
        Found.Kernels.emplace(Name);
      else if ((Type == STT_OBJECT || Type == CudaObject) && Symbol.st_size != 0 &&
               holdsUserData(File.sectionName(Symbol.st_shndx)) && !isCompilerData(Name))
        Found.Variables.emplace_back(Name);
    }
  }
  return Found;
}

} // namespace gpuopt
