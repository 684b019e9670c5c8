file(GLOB report_sources CONFIGURE_DEPENDS *.cpp)
gpuopt_library(report ${report_sources} USES gpuopt_analyzers gpuopt_toolchain)
gpuopt_embed(gpuopt_report PageCss Page.css)
gpuopt_embed(gpuopt_report PageHtml Page.html)
gpuopt_embed(gpuopt_report PageJs Page.js)
gpuopt_embed(gpuopt_report RooflineSvg Roofline.svg)

# Neither Debian nor conda-forge has a static libharu. So it is installed beside gpuopt, with the
# libraries that it needs and a font, and DrawingPdf.cpp loads it from there.
find_path(GPUOPT_HARU_INCLUDE hpdf.h REQUIRED)
find_library(GPUOPT_HARU hpdf REQUIRED)
cmake_path(GET GPUOPT_HARU PARENT_PATH haru_folder)
find_library(GPUOPT_HARU_PNG libpng16.so.16 HINTS ${haru_folder} REQUIRED)
find_library(GPUOPT_HARU_ZLIB libz.so.1 HINTS ${haru_folder} REQUIRED)
find_file(GPUOPT_PDF_FONT DejaVuSans.ttf HINTS ${haru_folder}/../fonts
          PATHS /usr/share/fonts/truetype/dejavu /usr/share/fonts/dejavu-sans-fonts REQUIRED)
target_include_directories(gpuopt_report SYSTEM PRIVATE ${GPUOPT_HARU_INCLUDE})

set(pdf_folder ${PROJECT_BINARY_DIR}/${GPUOPT_PRIVATE_DIR}/pdf)
configure_file(${GPUOPT_HARU} ${pdf_folder}/libhpdf.so COPYONLY)
configure_file(${GPUOPT_HARU_PNG} ${pdf_folder}/libpng.so COPYONLY)
configure_file(${GPUOPT_HARU_ZLIB} ${pdf_folder}/libz.so COPYONLY)
configure_file(${GPUOPT_PDF_FONT} ${pdf_folder}/DejaVuSans.ttf COPYONLY)
install(DIRECTORY ${pdf_folder} DESTINATION ${GPUOPT_PRIVATE_DIR})
