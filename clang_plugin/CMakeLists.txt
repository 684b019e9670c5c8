add_library(gpuopt_llvm_headers INTERFACE)
target_include_directories(gpuopt_llvm_headers SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS} ${CLANG_INCLUDE_DIRS})

# compile_piece(OUTPUT SOURCE FLAGS...) compiles code that is embedded as bitcode or PTX.
function(compile_piece output source)
  add_custom_command(OUTPUT ${output}
    COMMAND ${GPUOPT_CLANG} -O2 -std=c++20 -Wall -Wextra -Werror -I${PROJECT_SOURCE_DIR} ${ARGN}
            ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${output}
    DEPENDS ${source} ${PROJECT_SOURCE_DIR}/model/Probe.h VERBATIM)
endfunction()

file(GLOB frontend_sources CONFIGURE_DEPENDS frontend/*.cpp)
gpuopt_library(frontend ${frontend_sources} USES gpuopt_model gpuopt_llvm_headers
  PRECOMPILE <clang/AST/ASTContext.h> <clang/AST/Attr.h> <clang/AST/ExprCXX.h>)

# The plugin links no LLVM library: the compiler that loads it has them all.
add_library(gpuopt-plugin MODULE plugin/Embedding.cpp plugin/Handover.cpp plugin/Plugin.cpp)
target_link_libraries(gpuopt-plugin PRIVATE gpuopt_frontend)
set_target_properties(gpuopt-plugin PROPERTIES PREFIX "" OUTPUT_NAME gpuopt SUFFIX "")
compile_piece(Loader.bc plugin/Loader.cpp -c -emit-llvm -fPIC -fno-exceptions)
gpuopt_embed(gpuopt-plugin LoaderBitcode ${CMAKE_CURRENT_BINARY_DIR}/Loader.bc)
gpuopt_ship(gpuopt-plugin ${GPUOPT_PRIVATE_DIR})

gpuopt_library(ptx counted/Instrumenter.cpp USES gpuopt_analyzers)
compile_piece(Hooks.ptx counted/Hooks.cu -S --cuda-device-only -nocudainc -nocudalib
              --cuda-gpu-arch=sm_75 --cuda-path=${GPUOPT_CUDA_ROOT} -Wno-unknown-cuda-version)
gpuopt_embed(gpuopt_ptx HooksPtx ${CMAKE_CURRENT_BINARY_DIR}/Hooks.ptx)

file(GLOB twin_sources CONFIGURE_DEPENDS facts/*.cpp twins/*.cpp)
gpuopt_library(twins ${twin_sources} counted/SiteLines.cpp
  USES gpuopt_ptx gpuopt_rules gpuopt_llvm_headers PRECOMPILE
  <llvm/Analysis/LoopInfo.h> <llvm/IR/Dominators.h> <llvm/IR/IRBuilder.h> <llvm/IR/InstIterator.h>
  <llvm/IR/IntrinsicInst.h> <llvm/IR/IntrinsicsNVPTX.h> <llvm/IR/Module.h> <llvm/IR/PassManager.h>)

file(GLOB_RECURSE transform_sources CONFIGURE_DEPENDS transforms/*.cpp)
gpuopt_library(transforms ${transform_sources}
  USES gpuopt_analyzers gpuopt_frontend gpuopt_toolchain PRECOMPILE
  <clang/AST/ASTContext.h> <clang/AST/Attr.h> <clang/AST/DeclTemplate.h> <clang/AST/ExprCXX.h>
  <clang/AST/StmtCXX.h> <clang/AST/TypeLoc.h> <clang/Basic/SourceManager.h> <clang/Lex/Lexer.h>
  <llvm/ADT/StringExtras.h>)

# Clang and LLVM are linked statically, so that a GPU node needs neither. The libraries are named
# by file: their CMake targets would bring in the shared libLLVM and Z3.
file(GLOB llvm_archives ${LLVM_LIBRARY_DIR}/libLLVM*.a ${LLVM_LIBRARY_DIR}/libclang[A-Z]*.a)
find_library(GPUOPT_ZSTD NAMES libzstd.a zstd REQUIRED)
find_library(GPUOPT_ZLIB NAMES libz.a z REQUIRED)
file(GLOB tool_sources CONFIGURE_DEPENDS tool/*.cpp)
list(FILTER tool_sources EXCLUDE REGEX "/(Main|NoPolly)\\.cpp$")
gpuopt_library(tool ${tool_sources} USES gpuopt_transforms gpuopt_twins gpuopt_frontend)

# gpuopt_link_clang(PROGRAM) gives a program the scanner, the transforms and the twin builder.
function(gpuopt_link_clang program)
  get_property(archives GLOBAL PROPERTY gpuopt_llvm_archives)
  target_sources(${program} PRIVATE ${PROJECT_SOURCE_DIR}/clang_plugin/tool/NoPolly.cpp)
  target_link_libraries(${program} PRIVATE gpuopt_tool
    "-Wl,--start-group" ${archives} "-Wl,--end-group" ${GPUOPT_ZSTD} ${GPUOPT_ZLIB})
endfunction()
set_property(GLOBAL PROPERTY gpuopt_llvm_archives ${llvm_archives})

add_executable(gpuopt-compile tool/Main.cpp)
gpuopt_link_clang(gpuopt-compile)
gpuopt_self_contained(gpuopt-compile)
gpuopt_ship(gpuopt-compile ${GPUOPT_PRIVATE_DIR})

# The scanner needs Clang's own headers beside it.
execute_process(COMMAND ${GPUOPT_CLANG} -print-resource-dir OUTPUT_VARIABLE clang_resources
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
file(REAL_PATH ${clang_resources}/include clang_headers)
set(scanner_resources ${PROJECT_BINARY_DIR}/${GPUOPT_PRIVATE_DIR}/clang)
file(COPY ${clang_headers}/ DESTINATION ${scanner_resources}/include)
configure_file(tool/Compat.h ${scanner_resources}/include/gpuopt_nvcc_compat.h COPYONLY)
install(DIRECTORY ${scanner_resources} DESTINATION ${GPUOPT_PRIVATE_DIR})
