// Uses the C++ bindings, whose frames lie between the user's code and OpenCL.
#define CL_HPP_TARGET_OPENCL_VERSION 300
#include <CL/opencl.hpp>

namespace solver {
__attribute__((noinline)) bool step(cl::CommandQueue &queue, cl::Kernel &kernel) {
    return queue.enqueueNDRangeKernel(kernel, cl::NullRange, cl::NDRange(1)) == CL_SUCCESS;
}
} // namespace solver

int main() {
    cl::Program program("kernel void nothing(void) {}", true);
    cl::Kernel kernel(program, "nothing");
    cl::CommandQueue queue = cl::CommandQueue::getDefault();
    return !solver::step(queue, kernel) || queue.finish() != CL_SUCCESS;
}
