#include "toolchain/CompileCommands.h"
#include "model/Basics.h"

#include <gmock/gmock.h>

namespace gpuopt {
namespace {
using testing::ElementsAre;
using testing::HasSubstr;

class Database : public testing::Test {
protected:
  std::vector<CompileCommand> read(std::string_view Text) {
    writeFile(File, Text);
    return readCompileCommands(Build.path());
  }

  static std::string failureOf(const Path &Where) {
    try {
      readCompileCommands(Where);
    } catch (const Error &Cause) {
      return Cause.what();
    }
    return "no error";
  }

  TemporaryFolder Build;
  Path File = Build.path() / "compile_commands.json";
};

TEST_F(Database, SplitsACommandAsAShellWould) {
  const auto Commands = read(R"([{"directory": "/b", "file": "/s/a.cu", "output": "a.o", "command":
      "nvcc  -DS=\\\"x\\\" \"-I/my dir\" -I/other\\ dir '-DT=\"$y\"' \"-DP=a\\b\" '' -c /s/a.cu"}])");
  ASSERT_EQ(Commands.size(), 1U);
  EXPECT_THAT(Commands[0].Arguments, ElementsAre("nvcc", "-DS=\"x\"", "-I/my dir", "-I/other dir",
                                                 "-DT=\"$y\"", "-DP=a\\b", "", "-c", "/s/a.cu"));
}

TEST_F(Database, PrefersArgumentsAndResolvesPaths) {
  const auto Commands = read(R"([{"directory": "/no/build", "file": "../src/a.cu", "command": "x",
                                  "arguments": ["nvcc", "-DS=\"a b\""]},
                                 {"directory": ".", "file": "b.cu", "arguments": ["nvcc"]}])");
  ASSERT_EQ(Commands.size(), 2U);
  EXPECT_THAT(Commands[0].Arguments, ElementsAre("nvcc", "-DS=\"a b\""));
  EXPECT_EQ(Commands[0].File, "/no/src/a.cu");
  EXPECT_EQ(Commands[1].Directory, Build.path());
  EXPECT_EQ(readCompileCommands(File).size(), 2U);
}

TEST_F(Database, FollowsALinkedBuildFolderBeforeGoingUp) {
  makeFolders(Build.path() / "real/build");
  std::filesystem::create_directory_symlink("real/build", Build.path() / "link");
  EXPECT_EQ(read(R"([{"directory": "link", "file": "../a.cu", "command": "nvcc"}])").at(0).File,
            std::filesystem::canonical(Build.path()) / "real/a.cu");
}

TEST_F(Database, ReadsWindowsFilesAndAccents) {
  const auto Commands = read("\xEF\xBB\xBF[\r\n{\"directory\": \"/é t\\u00e9\",\r\n"
                             "\"file\": \"größe.cu\", \"command\": \"nvcc\"}\r\n]\r\n");
  EXPECT_EQ(Commands.at(0).File, "/é té/größe.cu");
}

TEST_F(Database, NamesWhatIsWrong) {
  const std::string Good = R"({"directory": "/", "file": "a.cu", "command": "nvcc"})";
  const std::pair<std::string, const char *> Cases[] = {
      {"", "is empty"},
      {"[\n]\n", "is empty"},
      {Good, "an array of entries"},
      {"[" + Good + ",", "damaged at entry 2"},
      {"[" + Good + ", 7]", "entry 2: it is not an object"},
      {R"([{"directory": "/", "command": "nvcc"}])", "no \"file\""},
      {R"([{"directory": "/", "file": "a.cu"}])", "no \"command\""},
      {R"([{"directory": 1, "file": "a.cu", "command": "nvcc"}])", "\"directory\" must hold text"},
      {R"([{"directory": "/", "file": "a\u0000", "command": "nvcc"}])", "\"file\" must hold text"},
      {R"([{"directory": "/", "file": "a.cu", "arguments": "nvcc"}])", "must be an array"},
      {R"([{"directory": "/", "file": "a.cu", "arguments": []}])", "command is empty"},
      {R"([{"directory": "/", "file": "a.cu", "command": "nvcc 'a"}])", "never closed"},
      {"[{\"x\":" + std::string(1'000'000, '['), "nested more than 16"},
      {"\xFF\xFE[", "UTF-16"}};
  for (const auto &[Text, Cause] : Cases) {
    writeFile(File, Text);
    EXPECT_THAT(failureOf(File), testing::AllOf(HasSubstr(File.string()), HasSubstr(Cause)));
  }
}

TEST_F(Database, RefusesWhatIsMissingEndlessOrHuge) {
  EXPECT_THAT(failureOf(Build.path()), HasSubstr("CMAKE_EXPORT_COMPILE_COMMANDS"));
  EXPECT_THAT(failureOf("/dev/zero"), HasSubstr("not a regular file"));
  writeFile(File, "[");
  std::filesystem::resize_file(File, 513 << 20);
  EXPECT_THAT(failureOf(File), HasSubstr("limit of 512 MiB"));
}

} // namespace
} // namespace gpuopt
