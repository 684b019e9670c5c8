#include "runtime/record/GraphTable.h"

#include "runtime/record/Callbacks.h"

#include <algorithm>

namespace gpuopt::record {
namespace {

/// A GPU without the attribute has zeros for it.
CUkernelNodeAttrValue attributeOf(CUgraphNode Node, CUkernelNodeAttrID Which) {
  CUkernelNodeAttrValue Value{};
  GPUOPT_CU_UNCHECKED(cuGraphKernelNodeGetAttribute)(Node, Which, &Value);
  return Value;
}

template <class Parameters> Launch launchOf(const Parameters &Given) {
  Launch Call{.Handle = Given.func,
              .Shape = shapeOf(Given),
              .Parameters = Given.kernelParams,
              .Extra = Given.extra};
  if constexpr (requires { Given.kern; })
    if (!Call.Handle)
      Call.Handle = reinterpret_cast<CUfunction>(Given.kern);
  return Call;
}

class GraphReader {
public:
  GraphReader(CUcontext Context, const GraphTable::Resolver &Resolve)
      : Context(Context), Resolve(Resolve) {}

  GraphPlan read(CUgraph Graph) {
    addGraph(Graph);
    for (Allocation &Memory : Plan.Freed)
      Memory.Bytes = AllocatedBytes[Memory.Address];
    return std::move(Plan);
  }

  KernelNode kernelOf(CUgraphNode Node, const Launch &Call) const {
    const Target Launched = Resolve(Call.Handle);
    return {Node, Launched, capsuleOf(Call, Launched.Function, Launched.Entry->Symbol)};
  }

private:
  void addGraph(CUgraph Graph) {
    size_t Count = 0;
    GPUOPT_CU(cuGraphGetNodes)(Graph, nullptr, &Count);
    std::vector<CUgraphNode> Nodes(Count);
    if (Count != 0)
      GPUOPT_CU(cuGraphGetNodes)(Graph, Nodes.data(), &Count);
    for (CUgraphNode Node : Nodes)
      addNode(Node);
  }

  void addNode(CUgraphNode Node) {
    CUgraphNodeType Type{};
    GPUOPT_CU(cuGraphNodeGetType)(Node, &Type);
    if (Type == CU_GRAPH_NODE_TYPE_KERNEL) {
      addKernel(Node);
    } else if (Type == CU_GRAPH_NODE_TYPE_GRAPH) {
      CUgraph Child = nullptr;
      GPUOPT_CU(cuGraphChildGraphNodeGetGraph)(Node, &Child);
      addGraph(Child);
    } else if (Type == CU_GRAPH_NODE_TYPE_MEM_ALLOC) {
      CUDA_MEM_ALLOC_NODE_PARAMS Made{};
      GPUOPT_CU(cuGraphMemAllocNodeGetParams)(Node, &Made);
      AllocatedBytes[Made.dptr] = Made.bytesize;
    } else if (Type == CU_GRAPH_NODE_TYPE_MEM_FREE) {
      CUdeviceptr Address = 0;
      GPUOPT_CU(cuGraphMemFreeNodeGetParams)(Node, &Address);
      Plan.Freed.push_back({Address});
    }
  }

  void addKernel(CUgraphNode Node) {
    CUDA_KERNEL_NODE_PARAMS Given{};
    GPUOPT_CU(cuGraphKernelNodeGetParams)(Node, &Given);
    if (Given.ctx && Given.ctx != Context) // It runs on another GPU.
      return;
    Launch Call = launchOf(Given);
    Call.Cooperative = attributeOf(Node, CU_KERNEL_NODE_ATTRIBUTE_COOPERATIVE).cooperative != 0;
    const auto Cluster = attributeOf(Node, CU_KERNEL_NODE_ATTRIBUTE_CLUSTER_DIMENSION).clusterDim;
    if (Cluster.x * Cluster.y * Cluster.z > 1)
      Call.Cluster = {Cluster.x, Cluster.y, Cluster.z};
    Call.Settings.Window = windowOf(
        attributeOf(Node, CU_KERNEL_NODE_ATTRIBUTE_ACCESS_POLICY_WINDOW).accessPolicyWindow);
    Plan.Kernels.push_back(kernelOf(Node, Call));
  }

  CUcontext Context;
  const GraphTable::Resolver &Resolve;
  GraphPlan Plan;
  std::map<uint64_t, uint64_t> AllocatedBytes;
};

} // namespace

std::span<const CUpti_CallbackId> GraphTable::changingCallbacks() {
  static constexpr CUpti_CallbackId Ids[] = {ID(cuGraphInstantiate),
                                             ID(cuGraphInstantiate_v2),
                                             ID(cuGraphInstantiateWithFlags),
                                             ID(cuGraphInstantiateWithParams),
                                             ID(cuGraphInstantiateWithParams_ptsz),
                                             ID(cuGraphExecUpdate),
                                             ID(cuGraphExecUpdate_v2),
                                             ID(cuGraphExecKernelNodeSetParams),
                                             ID(cuGraphExecKernelNodeSetParams_v2),
                                             ID(cuGraphExecNodeSetParams),
                                             ID(cuGraphExecChildGraphNodeSetParams),
                                             ID(cuGraphExecDestroy)};
  return Ids;
}

void GraphTable::changed(CUpti_CallbackId Id, const CUpti_CallbackData &Call,
                         const Resolver &Resolve) {
  // Each takes the old plan first, so that a failure leaves none rather than a wrong one.
  GraphReader Reader(Call.context, Resolve);
  const auto Make = [&](const auto &Given) {
    take(*Given.phGraphExec);
    put(*Given.phGraphExec, Reader.read(Given.hGraph));
  };
  const auto Update = [&](const auto &Given) {
    if (take(Given.hGraphExec))
      put(Given.hGraphExec, Reader.read(Given.hGraph));
  };
  const auto Replace = [&](const auto &Given, Launch New) {
    std::optional<GraphPlan> Plan = take(Given.hGraphExec);
    if (!Plan)
      return;
    // After an update, the plan has the nodes of another graph than the one that Given names.
    const auto Old = std::ranges::find(Plan->Kernels, Given.hNode, &KernelNode::Node);
    if (Old == Plan->Kernels.end())
      return;
    New.Cooperative = Old->Call.Cooperative;
    New.Cluster = Old->Call.Cluster;
    New.Settings = Old->Call.Settings;
    *Old = Reader.kernelOf(Given.hNode, New);
    put(Given.hGraphExec, std::move(*Plan));
  };
  const auto SetAny = [&](const cuGraphExecNodeSetParams_params &Given) {
    if (Given.nodeParams->type == CU_GRAPH_NODE_TYPE_KERNEL)
      Replace(Given, launchOf(Given.nodeParams->kernel));
    else if (Given.nodeParams->type == CU_GRAPH_NODE_TYPE_GRAPH)
      take(Given.hGraphExec);
  };
  switch (Id) {
    ON(cuGraphInstantiate, Make(Given))
    ON(cuGraphInstantiate_v2, Make(Given))
    ON(cuGraphInstantiateWithFlags, Make(Given))
    ON(cuGraphInstantiateWithParams, Make(Given))
    ON(cuGraphInstantiateWithParams_ptsz, Make(Given))
    ON(cuGraphExecUpdate, Update(Given))
    ON(cuGraphExecUpdate_v2, Update(Given))
    ON(cuGraphExecKernelNodeSetParams, Replace(Given, launchOf(*Given.nodeParams)))
    ON(cuGraphExecKernelNodeSetParams_v2, Replace(Given, launchOf(*Given.nodeParams)))
    ON(cuGraphExecNodeSetParams, SetAny(Given))
    ON(cuGraphExecChildGraphNodeSetParams, take(Given.hGraphExec))
    ON(cuGraphExecDestroy, take(Given.hGraphExec))
  }
}

std::optional<GraphPlan> GraphTable::take(CUgraphExec Graph) {
  const std::scoped_lock Held(Lock);
  const auto Found = Plans.extract(Graph);
  return Found ? std::optional(std::move(Found.mapped())) : std::nullopt;
}

void GraphTable::put(CUgraphExec Graph, GraphPlan Plan) {
  const std::scoped_lock Held(Lock);
  Plans[Graph] = std::move(Plan);
}

void GraphTable::clear() {
  const std::scoped_lock Held(Lock);
  Plans.clear();
}

} // namespace gpuopt::record
