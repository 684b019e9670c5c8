gpuopt_library(database
  ClangCommand.cpp CompileCommands.cpp Flags.cpp Invocation.cpp NvccCommand.cpp NvccOptions.cpp
  OwnCompiler.cpp Record.cpp Request.cpp Translate.cpp Translation.cpp Words.cpp
  USES gpuopt_model)
