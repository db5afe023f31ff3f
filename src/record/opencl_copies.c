/* Copies, fills, maps and migrations. */
#include "record/digest.h"
#include "record/opencl.h"

/* Becomes -1, the size that is not known. */
#define NO_SIZE SIZE_MAX

/* Stamps the call's end and describes what it moved. */
static void moved(gw_cl_call *call, gw_direction direction, const void *object, size_t size, cl_bool blocking) {
    gw_returned(call);
    call->record.op_kind = GW_OP_COPY;
    call->record.direction = (uint8_t)direction;
    call->record.call.object = (uintptr_t)object;
    call->record.call.bytes = (int64_t)size;
    call->record.call.flags = blocking ? GW_CALL_BLOCKING : 0;
}

static void filled(gw_cl_call *call, const void *object, size_t size) {
    moved(call, GW_DIRECTION_UNKNOWN, object, size, CL_FALSE);
    call->record.op_kind = GW_OP_FILL;
}

/* The arguments are read only once the driver has accepted them. `image` is NULL for a buffer. */
static size_t region_size(cl_int status, const size_t *region, cl_mem image) {
    size_t element = 1;
    if (status != CL_SUCCESS || !region ||
        (image && gw_cl.clGetImageInfo(image, CL_IMAGE_ELEMENT_SIZE, sizeof element, &element, NULL) != CL_SUCCESS))
        return NO_SIZE;
    return region[0] * region[1] * region[2] * element;
}

static cl_int CL_API_CALL read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                                      size_t size, void *host, cl_uint wait_count, const cl_event *waits,
                                      cl_event *event) {
    gw_cl_call call;
    GW_BEGIN(&call, "clEnqueueReadBuffer", GW_CALL_COPY);
    cl_int status =
        gw_cl.clEnqueueReadBuffer(queue, buffer, blocking, offset, size, host, wait_count, waits, &call.event);
    moved(&call, GW_TO_HOST, buffer, size, blocking);
    call.record.global[1] = (uintptr_t)host;
    return gw_end_command(&call, status, queue, wait_count, waits, event);
}

static cl_int CL_API_CALL write_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                                       size_t size, const void *host, cl_uint wait_count, const cl_event *waits,
                                       cl_event *event) {
    gw_cl_call call;
    GW_BEGIN(&call, "clEnqueueWriteBuffer", GW_CALL_COPY);
    cl_int status =
        gw_cl.clEnqueueWriteBuffer(queue, buffer, blocking, offset, size, host, wait_count, waits, &call.event);
    moved(&call, GW_TO_DEVICE, buffer, size, blocking);
    call.record.global[1] = (uintptr_t)host;
    /* While the command waits for events, its data may not have been produced yet. */
    if (status == CL_SUCCESS && (blocking || wait_count == 0))
        call.record.call.digest = gw_upload_digest(host, size);
    return gw_end_command(&call, status, queue, wait_count, waits, event);
}

static cl_int CL_API_CALL copy_buffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset,
                                      size_t to_offset, size_t size, cl_uint wait_count, const cl_event *waits,
                                      cl_event *event) {
    gw_cl_call call;
    GW_BEGIN(&call, "clEnqueueCopyBuffer", GW_CALL_COPY);
    cl_int status =
        gw_cl.clEnqueueCopyBuffer(queue, from, to, from_offset, to_offset, size, wait_count, waits, &call.event);
    moved(&call, GW_WITHIN_DEVICE, to, size, CL_FALSE);
    return gw_end_command(&call, status, queue, wait_count, waits, event);
}

static cl_int CL_API_CALL read_rectangle(cl_command_queue queue, cl_mem buffer, cl_bool blocking, const size_t *origin,
                                         const size_t *other_origin, const size_t *region, size_t row_pitch,
                                         size_t slice_pitch, size_t other_row_pitch, size_t other_slice_pitch,
                                         void *host, cl_uint wait_count, const cl_event *waits, cl_event *event) {
    gw_cl_call call;
    GW_BEGIN(&call, "clEnqueueReadBufferRect", GW_CALL_COPY);
    cl_int status =
        gw_cl.clEnqueueReadBufferRect(queue, buffer, blocking, origin, other_origin, region, row_pitch, slice_pitch,
                                      other_row_pitch, other_slice_pitch, host, wait_count, waits, &call.event);
    moved(&call, GW_TO_HOST, buffer, region_size(status, region, NULL), blocking);
    return gw_end_command(&call, status, queue, wait_count, waits, event);
}

static cl_int CL_API_CALL write_rectangle(cl_command_queue queue, cl_mem buffer, cl_bool blocking, const size_t *origin,
                                          const size_t *other_origin, const size_t *region, size_t row_pitch,
                                          size_t slice_pitch, size_t other_row_pitch, size_t other_slice_pitch,
                                          const void *host, cl_uint wait_count, const cl_event *waits,
                                          cl_event *event) {
    gw_cl_call call;
    GW_BEGIN(&call, "clEnqueueWriteBufferRect", GW_CALL_COPY);
    cl_int status =
        gw_cl.clEnqueueWriteBufferRect(queue, buffer, blocking, origin, other_origin, region, row_pitch, slice_pitch,
                                       other_row_pitch, other_slice_pitch, host, wait_count, waits, &call.event);
    moved(&call, GW_TO_DEVICE, buffer, region_size(status, region, NULL), blocking);
    return gw_end_command(&call, status, queue, wait_count, waits, event);
}

static cl_int CL_API_CALL copy_rectangle(cl_command_queue queue, cl_mem from, cl_mem to, const size_t *origin,
                                         const size_t *other_origin, const size_t *region, size_t row_pitch,
                                         size_t slice_pitch, size_t other_row_pitch, size_t other_slice_pitch,
                                         cl_uint wait_count, const cl_event *waits, cl_event *event) {
    gw_cl_call call;
    GW_BEGIN(&call, "clEnqueueCopyBufferRect", GW_CALL_COPY);
    cl_int status = gw_cl.clEnqueueCopyBufferRect(queue, from, to, origin, other_origin, region, row_pitch, slice_pitch,
                                                  other_row_pitch, other_slice_pitch, wait_count, waits, &call.event);
    moved(&call, GW_WITHIN_DEVICE, to, region_size(status, region, NULL), CL_FALSE);
    return gw_end_command(&call, status, queue, wait_count, waits, event);
}

static cl_int CL_API_CALL read_image(cl_command_queue queue, cl_mem image, cl_bool blocking, const size_t *origin,
                                     const size_t *region, size_t row_pitch, size_t slice_pitch, void *host,
                                     cl_uint wait_count, const cl_event *waits, cl_event *event) {
    gw_cl_call call;
    GW_BEGIN(&call, "clEnqueueReadImage", GW_CALL_COPY);
    cl_int status = gw_cl.clEnqueueReadImage(queue, image, blocking, origin, region, row_pitch, slice_pitch, host,
                                             wait_count, waits, &call.event);
    moved(&call, GW_TO_HOST, image, region_size(status, region, image), blocking);
    return gw_end_command(&call, status, queue, wait_count, waits, event);
}

static cl_int CL_API_CALL write_image(cl_command_queue queue, cl_mem image, cl_bool blocking, const size_t *origin,
                                      const size_t *region, size_t row_pitch, size_t slice_pitch, const void *host,
                                      cl_uint wait_count, const cl_event *waits, cl_event *event) {
    gw_cl_call call;
    GW_BEGIN(&call, "clEnqueueWriteImage", GW_CALL_COPY);
    cl_int status = gw_cl.clEnqueueWriteImage(queue, image, blocking, origin, region, row_pitch, slice_pitch, host,
                                              wait_count, waits, &call.event);
    moved(&call, GW_TO_DEVICE, image, region_size(status, region, image), blocking);
    return gw_end_command(&call, status, queue, wait_count, waits, event);
}

static cl_int CL_API_CALL copy_image(cl_command_queue queue, cl_mem from, cl_mem image, const size_t *from_origin,
                                     const size_t *origin, const size_t *region, cl_uint wait_count,
                                     const cl_event *waits, cl_event *event) {
    gw_cl_call call;
    GW_BEGIN(&call, "clEnqueueCopyImage", GW_CALL_COPY);
    cl_int status =
        gw_cl.clEnqueueCopyImage(queue, from, image, from_origin, origin, region, wait_count, waits, &call.event);
    moved(&call, GW_WITHIN_DEVICE, image, region_size(status, region, image), CL_FALSE);
    return gw_end_command(&call, status, queue, wait_count, waits, event);
}

static cl_int CL_API_CALL image_to_buffer(cl_command_queue queue, cl_mem image, cl_mem to, const size_t *origin,
                                          const size_t *region, size_t offset, cl_uint wait_count,
                                          const cl_event *waits, cl_event *event) {
    gw_cl_call call;
    GW_BEGIN(&call, "clEnqueueCopyImageToBuffer", GW_CALL_COPY);
    cl_int status =
        gw_cl.clEnqueueCopyImageToBuffer(queue, image, to, origin, region, offset, wait_count, waits, &call.event);
    moved(&call, GW_WITHIN_DEVICE, to, region_size(status, region, image), CL_FALSE);
    return gw_end_command(&call, status, queue, wait_count, waits, event);
}

static cl_int CL_API_CALL buffer_to_image(cl_command_queue queue, cl_mem from, cl_mem image, size_t offset,
                                          const size_t *origin, const size_t *region, cl_uint wait_count,
                                          const cl_event *waits, cl_event *event) {
    gw_cl_call call;
    GW_BEGIN(&call, "clEnqueueCopyBufferToImage", GW_CALL_COPY);
    cl_int status =
        gw_cl.clEnqueueCopyBufferToImage(queue, from, image, offset, origin, region, wait_count, waits, &call.event);
    moved(&call, GW_WITHIN_DEVICE, image, region_size(status, region, image), CL_FALSE);
    return gw_end_command(&call, status, queue, wait_count, waits, event);
}

static cl_int CL_API_CALL fill_buffer(cl_command_queue queue, cl_mem buffer, const void *pattern, size_t pattern_size,
                                      size_t offset, size_t size, cl_uint wait_count, const cl_event *waits,
                                      cl_event *event) {
    gw_cl_call call;
    GW_BEGIN(&call, "clEnqueueFillBuffer", GW_CALL_COPY);
    cl_int status =
        gw_cl.clEnqueueFillBuffer(queue, buffer, pattern, pattern_size, offset, size, wait_count, waits, &call.event);
    filled(&call, buffer, size);
    return gw_end_command(&call, status, queue, wait_count, waits, event);
}

static cl_int CL_API_CALL fill_image(cl_command_queue queue, cl_mem image, const void *colour, const size_t *origin,
                                     const size_t *region, cl_uint wait_count, const cl_event *waits, cl_event *event) {
    gw_cl_call call;
    GW_BEGIN(&call, "clEnqueueFillImage", GW_CALL_COPY);
    cl_int status = gw_cl.clEnqueueFillImage(queue, image, colour, origin, region, wait_count, waits, &call.event);
    filled(&call, image, region_size(status, region, image));
    return gw_end_command(&call, status, queue, wait_count, waits, event);
}

static cl_int CL_API_CALL unmap(cl_command_queue queue, cl_mem memory, void *pointer, cl_uint wait_count,
                                const cl_event *waits, cl_event *event) {
    gw_cl_call call;
    GW_BEGIN(&call, "clEnqueueUnmapMemObject", GW_CALL_COPY);
    cl_int status = gw_cl.clEnqueueUnmapMemObject(queue, memory, pointer, wait_count, waits, &call.event);
    moved(&call, GW_UNMAP, memory, NO_SIZE, CL_FALSE);
    call.record.global[1] = (uintptr_t)pointer;
    return gw_end_command(&call, status, queue, wait_count, waits, event);
}

static cl_int CL_API_CALL migrate(cl_command_queue queue, cl_uint count, const cl_mem *objects,
                                  cl_mem_migration_flags flags, cl_uint wait_count, const cl_event *waits,
                                  cl_event *event) {
    gw_cl_call call;
    GW_BEGIN(&call, "clEnqueueMigrateMemObjects", GW_CALL_COPY);
    cl_int status = gw_cl.clEnqueueMigrateMemObjects(queue, count, objects, flags, wait_count, waits, &call.event);
    moved(&call, GW_MIGRATE, NULL, NO_SIZE, CL_FALSE);
    return gw_end_command(&call, status, queue, wait_count, waits, event);
}

static cl_int CL_API_CALL svm_copy(cl_command_queue queue, cl_bool blocking, void *to, const void *from, size_t size,
                                   cl_uint wait_count, const cl_event *waits, cl_event *event) {
    gw_cl_call call;
    GW_BEGIN(&call, "clEnqueueSVMMemcpy", GW_CALL_COPY);
    cl_int status = gw_cl.clEnqueueSVMMemcpy(queue, blocking, to, from, size, wait_count, waits, &call.event);
    moved(&call, GW_DIRECTION_UNKNOWN, to, size, blocking);
    call.record.call.flags |= GW_CALL_POINTER;
    call.record.global[0] = (uintptr_t)from;
    return gw_end_command(&call, status, queue, wait_count, waits, event);
}

static cl_int CL_API_CALL svm_fill(cl_command_queue queue, void *pointer, const void *pattern, size_t pattern_size,
                                   size_t size, cl_uint wait_count, const cl_event *waits, cl_event *event) {
    gw_cl_call call;
    GW_BEGIN(&call, "clEnqueueSVMMemFill", GW_CALL_COPY);
    cl_int status =
        gw_cl.clEnqueueSVMMemFill(queue, pointer, pattern, pattern_size, size, wait_count, waits, &call.event);
    filled(&call, pointer, size);
    return gw_end_command(&call, status, queue, wait_count, waits, event);
}

static cl_int CL_API_CALL svm_map(cl_command_queue queue, cl_bool blocking, cl_map_flags flags, void *pointer,
                                  size_t size, cl_uint wait_count, const cl_event *waits, cl_event *event) {
    gw_cl_call call;
    GW_BEGIN(&call, "clEnqueueSVMMap", GW_CALL_COPY);
    cl_int status = gw_cl.clEnqueueSVMMap(queue, blocking, flags, pointer, size, wait_count, waits, &call.event);
    moved(&call, GW_MAP, pointer, size, blocking);
    return gw_end_command(&call, status, queue, wait_count, waits, event);
}

static cl_int CL_API_CALL svm_unmap(cl_command_queue queue, void *pointer, cl_uint wait_count, const cl_event *waits,
                                    cl_event *event) {
    gw_cl_call call;
    GW_BEGIN(&call, "clEnqueueSVMUnmap", GW_CALL_COPY);
    cl_int status = gw_cl.clEnqueueSVMUnmap(queue, pointer, wait_count, waits, &call.event);
    moved(&call, GW_UNMAP, pointer, NO_SIZE, CL_FALSE);
    return gw_end_command(&call, status, queue, wait_count, waits, event);
}

static cl_int CL_API_CALL svm_migrate(cl_command_queue queue, cl_uint count, const void **pointers, const size_t *sizes,
                                      cl_mem_migration_flags flags, cl_uint wait_count, const cl_event *waits,
                                      cl_event *event) {
    gw_cl_call call;
    GW_BEGIN(&call, "clEnqueueSVMMigrateMem", GW_CALL_COPY);
    cl_int status = gw_cl.clEnqueueSVMMigrateMem(queue, count, pointers, sizes, flags, wait_count, waits, &call.event);
    moved(&call, GW_MIGRATE, NULL, NO_SIZE, CL_FALSE);
    return gw_end_command(&call, status, queue, wait_count, waits, event);
}

static void *CL_API_CALL map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags,
                                    size_t offset, size_t size, cl_uint wait_count, const cl_event *waits,
                                    cl_event *event, cl_int *status_out) {
    gw_cl_call call;
    GW_BEGIN(&call, "clEnqueueMapBuffer", GW_CALL_COPY);
    cl_int status = CL_SUCCESS;
    void *pointer =
        gw_cl.clEnqueueMapBuffer(queue, buffer, blocking, flags, offset, size, wait_count, waits, &call.event, &status);
    moved(&call, GW_MAP, buffer, size, blocking);
    call.record.global[1] = (flags & CL_MAP_READ) && (flags & CL_MAP_WRITE) ? (uintptr_t)pointer : 0;
    gw_end_command(&call, status, queue, wait_count, waits, event);
    if (status_out)
        *status_out = status;
    return pointer;
}

static void *CL_API_CALL map_image(cl_command_queue queue, cl_mem image, cl_bool blocking, cl_map_flags flags,
                                   const size_t *origin, const size_t *region, size_t *row_pitch, size_t *slice_pitch,
                                   cl_uint wait_count, const cl_event *waits, cl_event *event, cl_int *status_out) {
    gw_cl_call call;
    GW_BEGIN(&call, "clEnqueueMapImage", GW_CALL_COPY);
    cl_int status = CL_SUCCESS;
    void *pointer = gw_cl.clEnqueueMapImage(queue, image, blocking, flags, origin, region, row_pitch, slice_pitch,
                                            wait_count, waits, &call.event, &status);
    moved(&call, GW_MAP, image, region_size(status, region, image), blocking);
    gw_end_command(&call, status, queue, wait_count, waits, event);
    if (status_out)
        *status_out = status;
    return pointer;
}

void gw_hook_copies(cl_icd_dispatch *table) {
    table->clEnqueueReadBuffer = read_buffer;
    table->clEnqueueWriteBuffer = write_buffer;
    table->clEnqueueCopyBuffer = copy_buffer;
    table->clEnqueueReadBufferRect = read_rectangle;
    table->clEnqueueWriteBufferRect = write_rectangle;
    table->clEnqueueCopyBufferRect = copy_rectangle;
    table->clEnqueueReadImage = read_image;
    table->clEnqueueWriteImage = write_image;
    table->clEnqueueCopyImage = copy_image;
    table->clEnqueueCopyImageToBuffer = image_to_buffer;
    table->clEnqueueCopyBufferToImage = buffer_to_image;
    table->clEnqueueFillBuffer = fill_buffer;
    table->clEnqueueFillImage = fill_image;
    table->clEnqueueUnmapMemObject = unmap;
    table->clEnqueueMigrateMemObjects = migrate;
    table->clEnqueueSVMMemcpy = svm_copy;
    table->clEnqueueSVMMemFill = svm_fill;
    table->clEnqueueSVMMap = svm_map;
    table->clEnqueueSVMUnmap = svm_unmap;
    table->clEnqueueSVMMigrateMem = svm_migrate;
    table->clEnqueueMapBuffer = map_buffer;
    table->clEnqueueMapImage = map_image;
}
