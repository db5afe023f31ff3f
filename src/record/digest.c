#include "record/digest.h"

#include "base/hash.h"
#include "record/writer.h"

enum { WHOLE = 16384, LINE = 64, MOST_LINES = 1024, REMEMBERED = 256 };

/* Reading everything costs as much as the copy, so it gets 50 ms and then a hundredth of the time. */
enum { FIRST_BUDGET_NS = 50000000, BUDGET_PARTS = 100, BYTES_PER_NS = 4 };

typedef struct {
    uint64_t sample, whole, count;
    bool misleads;
} history;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static history recent[REMEMBERED];
static int64_t first_check, spent_ns;

/* Even steps would meet the same columns of a matrix in every row. Scattered ones meet all of them. */
static uint64_t sample(const char *data, size_t size, uint64_t digest) {
    size_t lines = size / 1024 < WHOLE / LINE ? WHOLE / LINE : size / 1024 < MOST_LINES ? size / 1024 : MOST_LINES;
    for (size_t i = 0; i < lines; i++)
        digest = gw_hash(data + gw_hash_mix(i, size) % (size / LINE) * LINE * (i > 0), LINE, digest);
    return gw_hash(data + size - LINE, LINE, digest ^ size);
}

/* When a sample comes back for the 2nd, 3rd, 4th, 8th, 16th time and so on, all of the data is compared. */
static bool misleads(const void *data, size_t size, uint64_t digest) {
    history *seen = &recent[(digest >> 2) % REMEMBERED];
    *seen = seen->sample == digest ? *seen : (history){.sample = digest};
    seen->count++;
    if (seen->misleads || seen->count == 1 || (seen->count > 4 && (seen->count & (seen->count - 1))))
        return seen->misleads;
    int64_t start = gw_now();
    first_check = first_check ? first_check : start;
    if (spent_ns + (int64_t)(size / BYTES_PER_NS) > FIRST_BUDGET_NS + (start - first_check) / BUDGET_PARTS)
        return false;
    uint64_t whole = gw_hash(data, size, digest) | 1;
    seen->misleads = seen->whole && seen->whole != whole;
    seen->whole = whole;
    spent_ns += gw_now() - start;
    return seen->misleads;
}

uint64_t gw_upload_digest(const void *data, size_t size) {
    uint64_t seed = gw_hash_mix(gw_writer_salt(), (uintptr_t)data);
    uint64_t digest = (size <= WHOLE ? gw_hash(data, size, seed) : sample(data, size, seed)) << 2 | 1;
    if (size > WHOLE && pthread_mutex_trylock(&lock) == 0) {
        digest |= misleads(data, size, digest) ? GW_DIGEST_MISLEADS : 0;
        pthread_mutex_unlock(&lock);
    }
    return digest;
}
