#include "scan/compressed.h"

#include "scan/cipher.h"

#include <inttypes.h>

struct compressed compressed_inside(uint32_t node, uint64_t inode, struct bytes content) {
    struct compressed attribute = {.node = node, .inode = inode};
    size_t size = content.size < COMPRESSED_HEADER ? content.size : COMPRESSED_HEADER;
    memcpy(attribute.header, content.data, size);
    return attribute;
}

bool compressed_applies(const struct volume *volume, const struct compressed *attribute) {
    const struct inode *inode = volume_inode(volume, attribute->inode);
    return inode && inode->is_compressed;
}

static void take_header(void *context, const struct piece *piece, struct bytes bytes) {
    compressed_list *attributes = context;
    memcpy(attributes->at[piece->tag].header, bytes.data, COMPRESSED_HEADER);
}

void compressed_set_sizes(struct reader *reader, struct volume *volume, compressed_list *attributes,
                          const unsigned char *key) {
    piece_list outside = {0};
    for (size_t i = 0; i < attributes->count; i++) {
        if (attributes->at[i].is_outside && compressed_applies(volume, &attributes->at[i])) {
            uint64_t offset = volume->nodes.at[attributes->at[i].node].offset;
            *ARRAY_ADD(&outside) = (struct piece){offset, COMPRESSED_HEADER, (uint32_t)i};
        }
    }
    reader_sweep(reader, "the sizes of compressed files", &outside, take_header, attributes);
    free(outside.at);

    for (size_t i = 0; i < attributes->count; i++) {
        struct compressed *attribute = &attributes->at[i];
        if (!compressed_applies(volume, attribute)) {
            continue;
        }
        if (key && attribute->is_outside) {
            cipher_decrypt(key, attribute->sector, attribute->header, COMPRESSED_HEADER);
        }
        struct bytes header = {attribute->header, COMPRESSED_HEADER};
        if (!BYTES_HAVE(header, 0, "fpmc")) {
            DAMAGE_MINOR("It counts as empty, as do any others.",
                         "compressed file %" PRIu64 " has no valid header", attribute->inode);
            continue;
        }
        struct inode *inode = volume_inode(volume, attribute->inode);
        inode->size = le64(header, 8);
        inode->size_node = attribute->node;
    }
}
