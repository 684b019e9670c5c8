#include "toolchain/Embedding.h"

#include "support/JsonCodec.h"
#include "support/Paths.h"

namespace gpuopt {

GPUOPT_JSON_DOCUMENT(Embeddings);

Embeddings readEmbeddings(const Path &Folder) {
  std::error_code Ignored;
  const Path File = Folder / EmbeddingsFile;
  return exists(File, Ignored) ? readJson<Embeddings>(File) : Embeddings{};
}

const EmbeddedSource *Embeddings::sourceAt(const std::string &File) const {
  for (const EmbeddedSource &Each : Sources)
    if (Path(File).filename() == Path(Each.Copy).filename() && realPath(File) == Each.Copy)
      return &Each;
  return nullptr;
}

} // namespace gpuopt
