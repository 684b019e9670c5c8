- id: gpuopt-lint
  name: gpuopt lint
  description: Finds slow CUDA kernel code without a GPU. Needs gpuopt on PATH.
  entry: gpuopt lint --skip-unlisted
  language: system
  files: \.(cu|cuh)$
  # gpuopt checks files in parallel itself, and reports a header's finding once.
  require_serial: true
