/// Writes this process's folder of the run. Any thread may call any method.
#pragma once

#include "model/RunLayout.h"
#include "runtime/record/OutputFile.h"
#include "runtime/record/Settings.h"

#include <mutex>
#include <span>

namespace gpuopt::record {

class ProcessFolder {
public:
  /// Creates the folder. Throws Error if it cannot.
  explicit ProcessFolder(const Settings &Asked);

  const std::string &session() const { return Head.Session; }
  const Path &path() const { return Folder; }
  Path capsuleRoot() const;

  /// Once a write to either log fails both stop, so that they stay readable together.
  void log(const layout::Entry &Line);
  void log(std::span<layout::Event> Events);

  /// Returns whether the file is there now. If not, a note says why.
  bool addFile(const char *Subfolder, const std::string &Name, std::string_view Bytes);
  void addUnit(std::string_view Bytes);
  /// Returns the file's name, or nothing if it cannot be written.
  std::string addModule(const std::string &Hash, std::string_view Cubin);

  /// Marks the logs as whole and ends them. Throws Error if they are not.
  void finish();

private:
  void append(OutputFile &Log, std::string_view Bytes);
  void writeHeader() const;

  Path Folder;
  layout::Header Head;
  OutputFile Journal;
  OutputFile Timeline;
  std::mutex Lock;
  bool Ended = false;
  std::optional<std::string> Failure;
};

} // namespace gpuopt::record
