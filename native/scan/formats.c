#include "scan/formats.h"

#include "lib/fail.h"

#define ATTACH "On a Mac, run `hdiutil attach -readonly -nomount` on it, and scan the device that this makes."
#define CONVERT "Convert it with `qemu-img convert -O raw IMAGE raw.img`, and scan raw.img."
#define UNPACK(tool) "Unpack it with " tool ", and scan the result."
#define MAGIC(offset, literal) offset, literal, sizeof(literal) - 1

static const struct {
    size_t offset;
    const char *magic;
    size_t size;
    const char *form;
    const char *cure;
} FORMS[] = {
    {MAGIC(0, "encrcdsa"), "an encrypted disk image", ATTACH},
    {MAGIC(0, "shdw"), "an ASIF disk image",
     "On a Mac, run `diskutil image attach --noMount` on it, and scan the device that this makes."},
    {MAGIC(0, "QFI\xfb"), "a qcow2 image", CONVERT},
    {MAGIC(0, "KDMV"), "a VMDK image", CONVERT},
    {MAGIC(0, "# Disk DescriptorFile"), "a VMDK image", CONVERT},
    {MAGIC(64, "\x7f\x10\xda\xbe"), "a VDI image", CONVERT},
    {MAGIC(0, "conectix"), "a VHD image", CONVERT},
    {MAGIC(0, "vhdxfile"), "a VHDX image", CONVERT},
    {MAGIC(0, "WithouFreSpacExt"), "a Parallels image", CONVERT},
    {MAGIC(0, "EVF\t\r\n"), "an EWF image", UNPACK("ewfexport")},
    {MAGIC(0, "\x1f\x8b\x08"), "compressed with gzip", UNPACK("gunzip")},
    {MAGIC(4, "1AY&SY"), "compressed with bzip2", UNPACK("bunzip2")},
    {MAGIC(0, "\3757zXZ"), "compressed with xz", UNPACK("unxz")},
    {MAGIC(0, "\x28\xb5\x2f\xfd"), "compressed with zstd", UNPACK("unzstd")},
    {MAGIC(0, "PK\3\4"), "a zip archive", UNPACK("unzip")},
};

void formats_refuse_apples(const char *path, const char *form) {
    fail("%s is %s, which cannot be read as it is. " ATTACH, path, form);
}

/* A UDIF trailer follows a raw image too. Only then is the data as long as the disk that it stands for. */
bool formats_is_packed(struct image *image) {
    enum { TRAILER = 512, DATA_LENGTH = 32, SECTOR_COUNT = 492 };
    if (image_size(image) < TRAILER || image_size(image) == IMAGE_UNKNOWN_SIZE) {
        return false;
    }
    struct bytes trailer = image_read(image, image_size(image) - TRAILER, TRAILER);
    if (BYTES_HAVE(trailer, 0, "koly")) {
        return be64(trailer, DATA_LENGTH) != be64(trailer, SECTOR_COUNT) * 512;
    }
    return BYTES_HAVE(image_read(image, 0, 4), 0, "sprs");
}

void formats_require_raw(struct image *image) {
    if (formats_is_packed(image)) {
        fail("%s is a compressed or sparse disk image (UDZO, UDSP or the like), which only `fslab scan` "
             "without --target unpacks. Run that where it can read the file.",
             image_path(image));
    }
    struct bytes start = image_read(image, 0, 512);
    for (size_t i = 0; i < sizeof FORMS / sizeof *FORMS; i++) {
        if (bytes_match(start, FORMS[i].offset, FORMS[i].magic, FORMS[i].size)) {
            fail("%s is %s, which cannot be read as it is. %s", image_path(image), FORMS[i].form,
                 FORMS[i].cure);
        }
    }
}
