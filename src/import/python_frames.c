#include "import/python_frames.h"

#include "base/text.h"

static bool is_library(const char *file) {
    static const char *const starts[] = {
        "<",        "torch/",     "torch\\",      "threading.py",        "multiprocessing/", "contextlib.py",
        "runpy.py", "queue.py",   "typing.py",    "functools.py",        "enum.py",          "abc.py",
        "os.py",    "inspect.py", "copy.py",      "collections/",        "logging/",         "concurrent/",
        "asyncio/", "importlib/", "selectors.py", "_collections_abc.py", "dataclasses.py",   "triton/",
        "numpy/",   NULL};
    static const char *const parts[] = {"site-packages", "dist-packages", "/lib/python",    "\\lib\\",
                                        "\\Lib\\",       "/torch/",       "torchinductor_", NULL};
    bool notebook = gw_starts_with(file, "<ipython-input");
    return !notebook && (gw_starts_with_any(file, starts) || gw_contains_any(file, parts));
}

static gw_name describe(gw_names *names, char *frame) {
    char *close = strstr(frame, "): ");
    if (!close)
        return 0;
    *close = '\0';
    char *open = strrchr(frame, '(');
    if (!open)
        return 0;
    *open = '\0';
    if (is_library(frame))
        return 0;
    const char *function = close + 3;
    char place[512];
    if (strcmp(function, "<module>") == 0)
        snprintf(place, sizeof place, "%.200s:%.20s", gw_base_name(frame), open + 1);
    else
        snprintf(place, sizeof place, "%.200s(), %.200s:%.20s", function, gw_base_name(frame), open + 1);
    return gw_intern_text(names, place);
}

gw_name gw_user_frame(gw_names *names, const char *frames) {
    gw_name place = 0;
    while (*frames && !place) {
        size_t length = strcspn(frames, ";");
        char frame[2048];
        snprintf(frame, sizeof frame, "%.*s", (int)length, frames);
        place = describe(names, frame);
        frames += length + (frames[length] != '\0');
    }
    return place;
}
