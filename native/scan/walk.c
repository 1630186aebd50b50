#include "scan/walk.h"

#include "scan/cache.h"

#include <inttypes.h>

enum progress { UNSEEN, OPEN, DONE };

/* A folder on the way from the top to where the walk is. */
struct frame {
    const struct inode *folder;
    size_t path_length;
    size_t first_waiting; /* its subfolders are those of `waiting` from here on */
    struct totals totals;
    uint64_t largest_subfolder;
};

struct subfolder {
    const struct entry *entry;
    const struct inode *inode;
};

struct walk {
    const struct volume *volume;
    const struct walk_options *options;
    struct walked *result;
    struct cache cache;
    uint32_t last_node;
    bool is_repeating;      /* it lists a linked folder again, which is not traced */
    uint8_t *progress;      /* for each inode */
    struct totals *of_done; /* for each inode, where a folder can have several names */
    ARRAY(struct frame) frames;
    ARRAY(struct subfolder) waiting; /* the next one is last */
    ARRAY(char) path;
};

/* A driver comes down from the root each time, and asks the object map only for a node that it lacks. */
static void descend_to(struct walk *walk, uint32_t number) {
    struct cache *cache = &walk->cache;
    while (number != NO_NODE && (cache->ring || !cache->holds[number])) {
        const struct node *node = &walk->volume->nodes.at[number];
        descend_to(walk, node->parent);
        if (!cache->holds[number]) {
            descend_to(walk, node->map_leaf);
            trace_add(&walk->result->reads, node->offset, node->size);
        }
        cache_use(cache, number);
        number = node->rest;
    }
}

/* It stays in a leaf for as long as that has the records. */
static void read_node(struct walk *walk, uint32_t number) {
    if (number != NO_NODE && number != walk->last_node && !walk->is_repeating) {
        descend_to(walk, walk->last_node = number);
    }
}

/* A folder's thread record on HFS+ is where its listing starts, so every driver reads that one. */
static void read_inode(struct walk *walk, const struct inode *inode) {
    read_node(walk, inode->node);
    read_node(walk, inode->size_node);
    if (walk->options->as_linux || inode->type == INODE_FOLDER ||
        (inode->is_compressed && walk->volume->looks_up_compressed)) {
        read_node(walk, inode->extra_node);
    }
}

static const struct inode *inode_numbered(const struct walk *walk, uint64_t number) {
    const struct inode *inode = volume_inode(walk->volume, number);
    if (!inode) {
        DAMAGE_MINOR("It is left out, as are any others.", "file %" PRIu64 " has a name but no inode",
                     number);
    }
    return inode;
}

static void add_totals(struct totals *sum, struct totals more) {
    if (__builtin_add_overflow(sum->files, more.files, &sum->files) ||
        __builtin_add_overflow(sum->dirs, more.dirs, &sum->dirs) ||
        __builtin_add_overflow(sum->bytes, more.bytes, &sum->bytes) ||
        __builtin_add_overflow(sum->used, more.used, &sum->used)) {
        damage_found("its files add up to more than 2^64");
    }
}

/* Report an entry of the folder whose path is the first `length` bytes. Returns the length of its own. */
static size_t report_path(struct walk *walk, size_t length, const struct entry *entry,
                          const struct inode *inode) {
    if (!walk->options->on_path && inode->type != INODE_FOLDER) {
        return 0;
    }
    const char *name = &walk->volume->names.at[entry->name];
    size_t size = strlen(name) + 1;
    walk->path.count = length;
    *ARRAY_ADD(&walk->path) = '/';
    ARRAY_RESERVE(&walk->path, size);
    memcpy(&walk->path.at[length + 1], name, size);
    if (walk->options->on_path) {
        walk->options->on_path(walk->options->context, walk->path.at, inode);
    }
    return length + size;
}

static void reverse_waiting(struct walk *walk, size_t first) {
    for (size_t end = walk->waiting.count; first + 1 < end; first++, end--) {
        struct subfolder swapped = walk->waiting.at[first];
        walk->waiting.at[first] = walk->waiting.at[end - 1];
        walk->waiting.at[end - 1] = swapped;
    }
}

static void count_file(struct walk *walk, struct frame *frame, const struct inode *inode) {
    uint8_t *progress = &walk->progress[inode - walk->volume->inodes.at];
    uint64_t used = *progress == DONE ? 0 : inode->used;
    add_totals(&frame->totals, (struct totals){.files = 1, .bytes = inode->size, .used = used});
    *progress = DONE;
}

static void rank_folder(struct walk *walk, const struct frame *frame) {
    struct large_folder *largest = walk->result->largest, *place = &largest[WALK_LARGEST - 1];
    uint64_t used = frame->totals.used;
    if (used <= place->used || frame->largest_subfolder >= used - used / 10) {
        return;
    }
    free(place->path);
    for (; place > largest && place[-1].used < used; place--) {
        *place = place[-1];
    }
    char *path = memcpy(must_calloc(frame->path_length + 1, 1), walk->path.at, frame->path_length);
    *place = (struct large_folder){path, used};
}

static void open_folder(struct walk *walk, const struct inode *folder, size_t path_length) {
    const struct volume *volume = walk->volume;
    struct entry_range range = volume_entries(volume, folder->number);
    size_t count = range.end - range.first;
    if (count != folder->children) {
        DAMAGE_MINOR("What it holds is listed, as in any others.",
                     "folder %" PRIu64 " should hold %" PRIu32 " items, and holds %zu", folder->number,
                     folder->children, count);
    }
    walk->is_repeating = walk->progress[folder - volume->inodes.at] == DONE;
    walk->progress[folder - volume->inodes.at] = OPEN;
    struct frame frame = {.folder = folder, .path_length = path_length, .first_waiting = walk->waiting.count};
    bool backwards = walk->options->as_linux && volume->lists_backwards_on_linux;

    read_inode(walk, folder);
    for (size_t i = 0; i < count; i++) {
        read_node(walk, volume->entries.at[backwards ? range.end - 1 - i : range.first + i].node);
    }
    for (size_t i = 0; i < count; i++) {
        const struct entry *entry = &volume->entries.at[backwards ? range.end - 1 - i : range.first + i];
        if (entry->is_private && !walk->options->with_private) {
            continue;
        }
        const struct inode *inode = inode_numbered(walk, entry->inode);
        if (inode && inode->type == INODE_FOLDER) {
            *ARRAY_ADD(&walk->waiting) = (struct subfolder){entry, inode};
        } else if (inode) {
            read_inode(walk, inode);
            count_file(walk, &frame, inode);
            report_path(walk, path_length, entry, inode);
        }
    }
    reverse_waiting(walk, frame.first_waiting);
    *ARRAY_ADD(&walk->frames) = frame;
}

/* Time Machine links one folder into every backup. It counts each time, but only a list walks it again. */
static void enter_next(struct walk *walk, struct frame *frame) {
    struct subfolder next = walk->waiting.at[--walk->waiting.count];
    size_t index = (size_t)(next.inode - walk->volume->inodes.at);
    if (walk->progress[index] == OPEN || (walk->progress[index] == DONE && !walk->of_done)) {
        damage_found("folder %" PRIu64 " is inside itself, or in two places", next.inode->number);
    }
    add_totals(&frame->totals, (struct totals){.dirs = 1});
    if (walk->progress[index] == DONE && (!walk->options->on_path || walk->options->links_once)) {
        add_totals(&frame->totals, walk->of_done[index]);
    } else {
        open_folder(walk, next.inode, report_path(walk, frame->path_length, next.entry, next.inode));
    }
}

static struct totals walk_from(struct walk *walk, const struct inode *top) {
    open_folder(walk, top, 0);
    for (;;) {
        struct frame *frame = &walk->frames.at[walk->frames.count - 1];
        if (walk->waiting.count > frame->first_waiting) {
            enter_next(walk, frame);
            continue;
        }
        size_t index = (size_t)(frame->folder - walk->volume->inodes.at);
        walk->progress[index] = DONE;
        if (walk->of_done) {
            walk->of_done[index] = frame->totals;
            walk->of_done[index].used = 0;
        }
        if (--walk->frames.count == 0) {
            return frame->totals;
        }
        rank_folder(walk, frame);
        add_totals(&frame[-1].totals, frame->totals);
        if (frame->totals.used > frame[-1].largest_subfolder) {
            frame[-1].largest_subfolder = frame->totals.used;
        }
    }
}

static const struct inode *look_up(struct walk *walk, const struct inode *folder, const char *name,
                                   size_t length) {
    struct entry_range range = volume_entries(walk->volume, folder->number);
    for (size_t i = range.first; i < range.end; i++) {
        const struct entry *entry = &walk->volume->entries.at[i];
        const char *stored = &walk->volume->names.at[entry->name];
        if (strncmp(stored, name, length) == 0 && stored[length] == '\0') {
            read_node(walk, entry->node);
            const struct inode *inode = inode_numbered(walk, entry->inode);
            if (!inode || inode->type != INODE_FOLDER) {
                return NULL;
            }
            read_inode(walk, inode);
            return inode;
        }
    }
    return NULL;
}

static const struct inode *mount_and_find_top(struct walk *walk) {
    const struct inode *folder = volume_inode(walk->volume, VOLUME_ROOT);
    if (!folder || folder->type != INODE_FOLDER) {
        damage_found("it has no root folder");
    }
    read_inode(walk, folder);
    walk->result->reads.count = 0;
    for (const char *rest = walk->options->top; folder && *(rest += strspn(rest, "/"));) {
        size_t length = strcspn(rest, "/");
        folder = look_up(walk, folder, rest, length);
        rest += length;
    }
    return folder;
}

bool walk_volume(const struct volume *volume, const struct walk_options *options, struct walked *walked) {
    struct walk walk = {
        .volume = volume,
        .options = options,
        .result = walked,
        .cache = cache_new(volume, options->cache_bytes),
        .progress = must_calloc(volume->inodes.count, sizeof *walk.progress),
        .of_done = volume->has_folder_links ? must_calloc(volume->inodes.count, sizeof *walk.of_done) : NULL,
    };
    const struct inode *top = mount_and_find_top(&walk);
    if (top) {
        walked->totals = walk_from(&walk, top);
    }
    cache_free(&walk.cache);
    free(walk.progress);
    free(walk.of_done);
    free(walk.frames.at);
    free(walk.waiting.at);
    free(walk.path.at);
    return top != NULL;
}

void walk_free(struct walked *walked) {
    free(walked->reads.at);
    for (size_t i = 0; i < WALK_LARGEST; i++) {
        free(walked->largest[i].path);
    }
}
