#include "toolchain/Record.h"
#include "model/Basics.h"

#include <gmock/gmock.h>

namespace gpuopt {
namespace {
using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

class Recording : public testing::Test {
protected:
  Recording() {
    for (const char *Name : {"a.cu", "b.cu", "c.cpp", "d.cpp", "e.o"})
      writeFile(Here / Name, "");
    for (const char *Name :
         {"CPATH", "CPLUS_INCLUDE_PATH", "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"})
      unsetenv(Name);
  }

  Invocation read(std::string_view Line) {
    return readInvocation(Here, splitWords(Line, Quoting::Shell));
  }

  std::vector<CompileCommand> add(std::string_view Line) {
    record(read(Line), Database);
    return readCompileCommands(Database);
  }

  TemporaryFolder Folder;
  Path Here = Folder.path();
  Path Database = Here / "compile_commands.json";
};

TEST_F(Recording, FindsEachCudaSourceOfACommandThatAlsoLinks) {
  EXPECT_THAT(read("nvcc a.cu c.cpp b.cu e.o ./a.cu -o app").Sources,
              ElementsAre(Here / "a.cu", Here / "b.cu"));
  EXPECT_THAT(read("ccache nvcc -x cu c.cpp -include a.cu").Sources, ElementsAre(Here / "c.cpp"));
  EXPECT_THAT(read("clang++ a.cu -x cuda c.cpp -x c++ d.cpp -include b.cu").Sources,
              ElementsAre(Here / "a.cu", Here / "c.cpp"));
  EXPECT_THAT(read("nvcc -dlink e.o").Sources, IsEmpty());
  EXPECT_THAT(read("g++ -c c.cpp").Sources, IsEmpty());
}

TEST_F(Recording, PutsOptionsFilesAndTheEnvironmentInTheirPlace) {
  writeFile(Here / "one", "-DONE \"-Imy dir\" -optf=three");
  writeFile(Here / "two", "-DTWO");
  writeFile(Here / "three", "-o a.o");
  setenv("NVCC_PREPEND_FLAGS", "-DFIRST", 1);
  setenv("NVCC_APPEND_FLAGS", "-DLAST", 1);
  setenv("CPLUS_INCLUDE_PATH", "/x", 1);
  const Invocation Run = read("/no/nvcc --options-file one,two a.cu");
  EXPECT_THAT(Run.Arguments, ElementsAre("/no/nvcc", "-DFIRST", "-DONE", "-Imy dir", "-o", "a.o",
                                         "-DTWO", "a.cu", "-DLAST", "-isystem", "/x"));
  EXPECT_EQ(Run.Output, "a.o");
  EXPECT_THAT(read("/no/clang++ @two a.cu").Arguments,
              ElementsAre("/no/clang++", "-DTWO", "a.cu", "-isystem", "/x"));
  EXPECT_THROW(read("nvcc -optf missing a.cu"), Error);
}

TEST_F(Recording, ReplacesOnlyTheEntryWithTheSameSourceAndOutput) {
  add("nvcc -DOLD -c a.cu -o a.o");
  EXPECT_THAT(add("nvcc -DDOUBLE -c a.cu -o a64.o"), SizeIs(2));
  const auto Commands = add("nvcc -DNEW -c a.cu -o a.o");
  ASSERT_THAT(Commands, SizeIs(2));
  EXPECT_THAT(Commands[0].Arguments, Contains("-DDOUBLE"));
  EXPECT_THAT(Commands[1].Arguments, Contains("-DNEW"));
}

TEST_F(Recording, DropsADeletedSourceAndKeepsABuildSystemsEntries) {
  writeFile(Database, R"([{"directory": "/b", "file": "/z/made.c", "command": "cc made.c"}])");
  EXPECT_THAT(add("nvcc a.cu b.cu"), SizeIs(3));
  std::filesystem::remove(Here / "b.cu");
  const auto Commands = add("nvcc a.cu");
  ASSERT_THAT(Commands, SizeIs(2));
  EXPECT_EQ(Commands[1].File, "/z/made.c");
}

TEST_F(Recording, WritesThroughALink) {
  writeFile(Here / "real.json", "[]");
  std::filesystem::create_symlink("real.json", Database);
  add("nvcc a.cu");
  EXPECT_THAT(readCompileCommands(Here / "real.json"), SizeIs(1));
}

} // namespace
} // namespace gpuopt
